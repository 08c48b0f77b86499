package lambda_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
)

// BenchmarkWebhookStart times the first invocation of a new process. A delivery
// makes six calls to moto, which a request for an unknown path leaves out.
func BenchmarkWebhookStart(b *testing.B) {
	for name, status := range map[string]int{"Stored": http.StatusAccepted, "NoCalls": http.StatusNotFound} {
		b.Run(name, func(b *testing.B) {
			s := newStage(b)
			s.setUp(quick)
			m := s.meter()
			var whole, own []time.Duration
			for b.Loop() {
				hook, event := s.webhook(), events.LambdaFunctionURLRequest{}
				if status == http.StatusAccepted {
					_, event = s.open()
				}
				start, waited := time.Now(), m.waiting()
				s.send(hook, event, status)
				took := time.Since(start)
				whole, own = append(whole, took), append(own, took-(m.waiting()-waited))
			}
			b.ReportMetric(median(whole), "median-ms")
			b.ReportMetric(median(own), "median-ms-without-moto")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkReviewCalls counts what a blocked review asks of AWS and GitHub, with the default timing.
func BenchmarkReviewCalls(b *testing.B) {
	s := newStage(b)
	s.setUp("")
	m := s.meter()
	s.work(15 * time.Minute)
	hook := s.webhook()
	for b.Loop() {
		pull, event := s.open()
		s.send(hook, event, http.StatusAccepted)
		s.expectBlocked(pull)
		time.Sleep(3 * time.Second) // for the jobs' last writes
	}
	m.count("invocations", int(s.handled.Load())+b.N)
	for _, r := range s.github.Requests() {
		m.count("GitHub-"+r.Method, 1)
	}
	for _, e := range append(s.workers, hook) {
		m.count("log-bytes", len(e.log()))
	}
	for name, n := range m.counts {
		b.ReportMetric(float64(n)/float64(b.N), name)
	}
}

// A meter stands between the functions and moto.
type meter struct {
	mu     sync.Mutex
	counts map[string]int
	waited time.Duration
}

func (s *stage) meter() *meter {
	moto, err := url.Parse(s.env["AWS_ENDPOINT_URL"])
	check(s.t, err)
	m, proxy := &meter{counts: map[string]int{}}, httputil.NewSingleHostReverseProxy(moto)
	proxy.Transport = m
	s.env["AWS_ENDPOINT_URL"] = serve(s.t, proxy)
	return m
}

// RoundTrip takes the size of an item from its JSON, which is larger.
func (m *meter) RoundTrip(req *http.Request) (*http.Response, error) {
	start := time.Now()
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	res.Body = io.NopCloser(bytes.NewReader(body))
	switch _, operation, _ := strings.Cut(req.Header.Get("X-Amz-Target"), "."); operation {
	case "":
		m.count("S3", 1)
	case "UpdateItem":
		m.count("write-units", 1+max(int(req.ContentLength), len(body))/1024)
		m.count(operation, 1)
	case "GetItem", "Query":
		m.count("read-units", 1+len(body)/4096)
		fallthrough
	default:
		m.count(operation, 1)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waited += time.Since(start)
	return res, err
}

func (m *meter) count(name string, n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts[name] += n
}

func (m *meter) waiting() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waited
}
