package emf_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"harness/lambda/internal/emf"
)

func TestWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got strings.Builder
		emf.Write(&got, emf.Labels{"Kind": "pull"}, emf.Seconds("JobSeconds", 1500*time.Millisecond))
		const want = `{"Function":"","JobSeconds":1.5,"Kind":"pull","_aws":{"Timestamp":946684800000,"CloudWatchMetrics":` +
			`[{"Namespace":"harness","Dimensions":[["Function","Kind"]],"Metrics":[{"Name":"JobSeconds","Unit":"Seconds"}]}]}}` + "\n"
		if got.String() != want {
			t.Errorf("got  %swant %s", &got, want)
		}
	})
}
