// Package emf writes metrics in CloudWatch's embedded metric format: log lines
// that CloudWatch turns into metrics, so a function makes no call for them.
package emf

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
)

// A Metric is one measurement.
type Metric struct {
	Name  string `json:"Name"`
	Unit  string `json:"Unit"`
	value float64
}

// Count is a number of things.
func Count(name string, n float64) Metric { return Metric{name, "Count", n} }

// Seconds is a time taken.
func Seconds(name string, d time.Duration) Metric { return Metric{name, "Seconds", d.Seconds()} }

// Labels are dimensions. CloudWatch bills each combination, so none names a repository.
type Labels map[string]string

type metadata struct {
	Timestamp         int64
	CloudWatchMetrics []directive
}

type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []Metric
}

// Write writes one line. The function's name is a dimension too, which keeps stacks apart.
func Write(w io.Writer, labels Labels, metrics ...Metric) {
	line := map[string]any{"Function": lambdacontext.FunctionName}
	for name, value := range labels {
		line[name] = value
	}
	dimensions := slices.Sorted(maps.Keys(line))
	for _, m := range metrics {
		line[m.Name] = m.value
	}
	line["_aws"] = metadata{time.Now().UnixMilli(), []directive{{"harness", [][]string{dimensions}, metrics}}}
	_ = json.NewEncoder(w).Encode(line) // a lost figure must not fail a job
}
