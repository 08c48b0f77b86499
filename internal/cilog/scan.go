package cilog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"harness/internal/mask"
)

const (
	lineEnd   = 32 << 10 // bytes kept of each end of an overlong line
	batchSize = 32 << 10 // bytes masked at once
	keySize   = 16 << 10 // more than a PEM private key takes
	clipMark  = " [...] "
)

// Scan calls visit with every line of a log, plain or gzip, until it returns
// false. A line of more than 64 KiB loses its middle.
func Scan(r io.Reader, visit func(Line) bool) error {
	in, err := open(r)
	if err != nil {
		return fmt.Errorf("reading the log: %w", err)
	}
	number := 0
	for err == nil {
		var batch string
		batch, err = readBatch(in)
		for text := range strings.Lines(mask.Text(batch)) {
			number++
			// The copy lets a caller keep a line without keeping its batch.
			if !visit(Line{number, strings.Clone(text[:len(text)-1])}) {
				return nil
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("reading the log after line %d: %w", number, err)
	}
	return nil
}

func open(r io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(r, lineEnd)
	magic, err := in.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != "\x1f\x8b" {
		return in, nil
	}
	unzipped, err := gzip.NewReader(in)
	if err != nil {
		return nil, err
	}
	return bufio.NewReaderSize(unzipped, lineEnd), nil
}

// readBatch returns the next lines, cleaned, each with its LF. It does not stop
// inside a private key, whose lines can only be recognized together.
func readBatch(in *bufio.Reader) (string, error) {
	batch := make([]byte, 0, batchSize+batchSize/8)
	for end := batchSize; len(batch) < min(end, 32*batchSize); {
		raw, err := readLine(in)
		if len(raw) > 0 {
			start := len(batch)
			batch = append(appendClean(batch, raw), '\n')
			if bytes.Contains(batch[start:], []byte("PRIVATE KEY")) {
				end = max(end, len(batch)+keySize)
			}
		}
		if err != nil {
			return string(batch), err
		}
	}
	return string(batch), nil
}

// readLine returns the next line, which is valid until the next read.
func readLine(in *bufio.Reader) ([]byte, error) {
	part, err := in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return part, err
	}
	head := bytes.Clone(part)
	var tail []byte
	clipped := false
	for errors.Is(err, bufio.ErrBufferFull) {
		part, err = in.ReadSlice('\n')
		if tail = append(tail, part...); len(tail) > lineEnd {
			tail, clipped = append(tail[:0], tail[len(tail)-lineEnd:]...), true
		}
	}
	if clipped {
		// Half a secret has no shape to be masked by, so the cut words go too.
		head = append(bytes.TrimRightFunc(head, inWord), clipMark...)
		tail = bytes.TrimLeftFunc(tail, inWord)
	}
	return append(head, tail...), err
}

func inWord(r rune) bool { return r > ' ' && r < 0x7f && r != '"' && r != ',' }
