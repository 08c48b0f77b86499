package codetools

import (
	"fmt"
	"strings"

	"harness/agent"
)

// hintRoom is kept free for the line that says how to go on.
const hintRoom = 100

// A page collects whole rows up to a tool's caps.
type page struct {
	strings.Builder
	rows, maxRows, maxBytes int
}

// newPage takes a maxRows of zero or less as no wish of the caller's.
func newPage(maxBytes, maxRows int) *page {
	if maxRows <= 0 || maxRows >= agent.MaxResultLines {
		maxRows = agent.MaxResultLines - 1
	}
	return &page{maxRows: maxRows, maxBytes: maxBytes - hintRoom}
}

// add reports whether the row fitted. The first always does: if it is too long,
// the agent stores it and shows a preview.
func (p *page) add(row string) bool {
	if p.rows > 0 && (p.rows == p.maxRows || p.Len()+len(row) >= p.maxBytes) {
		return false
	}
	p.WriteString(row + "\n")
	p.rows++
	return true
}

func (p *page) end(format string, args ...any) string {
	return p.String() + "[" + fmt.Sprintf(format, args...) + "]"
}
