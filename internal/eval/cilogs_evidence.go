package eval

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"harness/internal/cilog"
)

const ciLogBudget = cilog.DefaultBudget

func (c ciLogCase) evidenceKept(dir string) (bool, error) {
	if len(c.Evidence) == 0 {
		return false, errors.New("no evidence is labeled")
	}
	log, err := os.ReadFile(filepath.Join(dir, c.Log))
	if err != nil {
		return false, err
	}
	excerpt, err := cilog.Cut(bytes.NewReader(log), ciLogBudget)
	if err != nil {
		return false, err
	}
	printed := map[string]bool{}
	for line := range strings.Lines(excerpt.String()) {
		printed[line] = true
	}
	var shown []bool
	var previous string
	err = cilog.Scan(bytes.NewReader(log), func(line cilog.Line) bool {
		shown = append(shown, line.Text == "" || printed[fmt.Sprintf("%d: %s\n", line.Number, line.Text)] || line.Text == previous && shown[len(shown)-1])
		previous = line.Text
		return true
	})
	inside := func(span [2]int) bool {
		return !slices.Contains(shown[min(span[0]-1, len(shown)):min(span[1], len(shown))], false)
	}
	for _, item := range c.Evidence {
		if !slices.ContainsFunc(item, inside) {
			return false, err
		}
	}
	return true, err
}
