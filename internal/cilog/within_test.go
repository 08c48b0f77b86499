package cilog

import (
	"fmt"
	"strings"
	"testing"
)

func TestASmallerExcerptKeepsTheErrorAndItsNumber(t *testing.T) {
	var noise strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&noise, "compiling unit%d\n", i)
	}
	log := noise.String() + "--- FAIL: TestTopUp\n##[error]Process completed with exit code 1.\nPost job cleanup.\n" + noise.String()
	whole, err := Cut(strings.NewReader(log), DefaultBudget)
	if err != nil {
		t.Fatal(err)
	}
	for _, budget := range []int{200, 600, 4000, DefaultBudget} {
		e := whole.Within(budget)
		if text := e.String(); len(text) > budget || !strings.Contains(text, "2001: --- FAIL") || e.Total != whole.Total || e.Signature != whole.Signature {
			t.Errorf("within %d:\n%s", budget, text)
		}
	}
}
