package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"harness/internal/queue"
	"harness/internal/store"
)

const secret = "a-secret-for-tests"

// sender records what is queued, and after what delay.
type sender struct {
	sent []string
	err  error
}

func (s *sender) Send(_ context.Context, m queue.Message, delay time.Duration) error {
	if s.err == nil {
		s.sent = append(s.sent, fmt.Sprint(m.Job, " in ", delay))
	}
	return s.err
}

func start(t *testing.T) (serve func(*http.Request) int, q *sender) {
	t.Helper()
	q = &sender{}
	h, err := New(Options{Secret: secret, Store: store.NewMemory(), Queue: q, Debounce: 5 * time.Second, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return func(r *http.Request) int {
		answer := httptest.NewRecorder()
		h.ServeHTTP(answer, r)
		return answer.Code
	}, q
}

func signed(event, body string) *http.Request {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	r := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/webhook", strings.NewReader(body))
	r.Header.Set("X-GitHub-Event", event)
	r.Header.Set("X-GitHub-Delivery", "72d3162e-cc78-11e3-81ab-4c9367dc0958")
	r.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	return r
}

func TestAnswers(t *testing.T) {
	opened := eventBody("opened", pullRequest)
	header := func(name, value string) *http.Request {
		r := signed("pull_request", opened)
		r.Header.Set(name, value)
		return r
	}
	body := func(content io.Reader) *http.Request {
		r := signed("pull_request", opened)
		r.Body = io.NopCloser(content)
		return r
	}
	for name, c := range map[string]struct {
		request *http.Request
		want    int
	}{
		"JSON":              {signed("pull_request", opened), 202},
		"form":              {signed("pull_request", "payload="+url.QueryEscape(opened)), 202},
		"exactly 25 MB":     {signed("pull_request", opened+strings.Repeat(" ", maxBody-len(opened))), 202},
		"ping":              {signed("ping", `{"zen": "Design for failure."}`), 204},
		"empty":             {signed("pull_request", ""), 400},
		"half the JSON":     {signed("pull_request", opened[:20]), 400},
		"a list":            {signed("pull_request", "[]"), 400},
		"bad form":          {signed("pull_request", "payload=%zz"), 400},
		"cut short":         {body(iotest.ErrReader(io.ErrUnexpectedEOF)), 400},
		"no event":          {header("X-GitHub-Event", ""), 400},
		"no delivery":       {header("X-GitHub-Delivery", ""), 400},
		"odd delivery":      {header("X-GitHub-Delivery", "a/b"), 400},
		"no signature":      {header("X-Hub-Signature-256", ""), 401},
		"signature not hex": {header("X-Hub-Signature-256", "sha256=zz"), 401},
		"another body":      {body(strings.NewReader(opened + " ")), 401},
		"past 25 MB":        {body(strings.NewReader(strings.Repeat(" ", maxBody+1))), 413},
	} {
		serve, q := start(t)
		if got := serve(c.request); got != c.want || (len(q.sent) == 1) != (got == 202) {
			t.Errorf("%s: status %d, want %d; queued %q", name, got, c.want, q.sent)
		}
	}
}

func TestADeliveryCountsOnceItIsQueued(t *testing.T) {
	serve, q := start(t)
	for i, step := range []struct {
		fault          error
		status, queued int
	}{{errors.New("the queue is down"), 503, 0}, {nil, 202, 1}, {nil, 202, 1}} {
		q.err = step.fault
		if got := serve(signed("pull_request", eventBody("opened", pullRequest))); got != step.status || len(q.sent) != step.queued {
			t.Errorf("attempt %d: status %d, queued %q; want %+v", i+1, got, q.sent, step)
		}
	}
}

func TestThereIsNoHandlerWithoutASecret(t *testing.T) {
	if _, err := New(Options{}); err == nil {
		t.Error("no error")
	}
}
