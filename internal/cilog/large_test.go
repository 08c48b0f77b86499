package cilog

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

const largeFailure = "--- FAIL: TestCheckout (0.02s)\n    checkout_test.go:41: charged twice\n"

func repeated(text string, size int) io.Reader {
	var parts []io.Reader
	for range size / len(text) {
		parts = append(parts, strings.NewReader(text))
	}
	return io.MultiReader(parts...)
}

// largeLog has its error in the middle, and noise from clean-up at the end.
func largeLog(megabytes int) io.Reader {
	output := numbered(stamp+"\x1b[32mINFO\x1b[0m worker %d handled a request for /cart/items in good time", 1000)
	return io.MultiReader(
		strings.NewReader(run), repeated(output, megabytes<<19),
		strings.NewReader(largeFailure), repeated(output, megabytes<<19),
		strings.NewReader(exit+cleanup+numbered(stamp+"error: container %d is already gone", 3000)),
	)
}

// A heapWatch notes the most live memory that it finds as a log is read.
type heapWatch struct {
	io.Reader
	reads int
	peak  uint64
}

func (w *heapWatch) Read(p []byte) (int, error) {
	if w.reads++; w.reads%100 == 0 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		w.peak = max(w.peak, stats.HeapAlloc)
	}
	return w.Reader.Read(p)
}

func TestFiftyMegabytes(t *testing.T) {
	for name, log := range map[string]io.Reader{
		"error in the middle": largeLog(50),
		"one line":            io.MultiReader(repeated(strings.Repeat("data ", 20000), 50<<20), strings.NewReader("\n"+largeFailure+exit)),
	} {
		t.Run(name, func(t *testing.T) {
			watch := &heapWatch{Reader: log}
			e, err := Cut(watch, DefaultBudget)
			if err != nil {
				t.Fatal(err)
			}
			wantLines(t, e, largeFailure+exit)
			if watch.peak > 10<<20 {
				t.Errorf("held %d bytes", watch.peak)
			}
		})
	}
}

func BenchmarkCut(b *testing.B) {
	for _, megabytes := range []int{20, 200} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			b.SetBytes(int64(megabytes) << 20)
			for b.Loop() {
				if _, err := Cut(largeLog(megabytes), DefaultBudget); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
