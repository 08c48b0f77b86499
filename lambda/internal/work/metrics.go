package work

import (
	"io"
	"time"

	"harness/agent"
	"harness/lambda/internal/emf"
)

// metrics is the bot's Metrics, for CloudWatch.
type metrics struct{ out io.Writer }

func (m metrics) Job(kind, result string, took time.Duration) {
	emf.Write(m.out, emf.Labels{"Kind": kind, "Result": result}, emf.Seconds("JobSeconds", took))
}

func (m metrics) Check(conclusion string) {
	emf.Write(m.out, emf.Labels{"Conclusion": conclusion}, emf.Count("Checks", 1))
}

// Agent counts calls only. The other events are in the journal, and each metric is billed.
func (m metrics) Agent(e agent.Event) {
	took := emf.Seconds("ModelSeconds", e.Took)
	if e.Kind == agent.Failed {
		took = emf.Seconds("FailedModelSeconds", e.Took)
	} else if e.Kind != agent.Called {
		return
	}
	figures := []emf.Metric{
		took, emf.Count("InputTokens", float64(e.Usage.Input)),
		emf.Count("CachedTokens", float64(e.Usage.Cached)), emf.Count("OutputTokens", float64(e.Usage.Output)),
	}
	if e.Cost != nil {
		figures = append(figures, emf.Count("Dollars", *e.Cost))
	}
	emf.Write(m.out, emf.Labels{"Model": e.Model}, figures...)
}
