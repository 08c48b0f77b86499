package main

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"harness/internal/bottest"
)

func TestServeNamesAllThatItLacks(t *testing.T) {
	w := newWorld(t)
	w.env["HARNESS_GITHUB_WEBHOOK_SECRET"], w.env["HARNESS_GITHUB_APP_ID"] = "", "Iv1.client"
	w.run("serve").fails("HARNESS_GITHUB_WEBHOOK_SECRET is not set", "HARNESS_GITHUB_APP_ID is not a number")
}

func TestServeBlocksADefect(t *testing.T) {
	w := newWorld(t)
	w.script.On("submit_findings", bottest.Finding(bottest.Defect))
	server, url := w.serve()
	w.fetches(http.MethodGet, url+"/healthz", http.StatusOK)
	w.fetches(http.MethodPost, url+"/webhook", http.StatusUnauthorized)

	w.gate(w.open(bottest.Buggy), "failure")
	w.until("the metrics count the check", func() bool {
		return strings.Contains(w.fetches(http.MethodGet, url+"/metrics", http.StatusOK), `conclusion="failure"} 1`)
	})

	w.must(server.cmd.Process.Signal(syscall.SIGTERM))
	server.wait().expect(0).lacks(w.env["ALPHA_KEY"], w.env["BETA_KEY"], w.github.WebhookSecret, `"level":"ERROR"`)
}

func (w *world) fetches(method, url string, status int) (body string) {
	w.t.Helper()
	req, err := http.NewRequestWithContext(w.t.Context(), method, url, strings.NewReader("{}"))
	w.must(err)
	res, err := http.DefaultClient.Do(req)
	w.must(err)
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	w.must(err)
	if res.StatusCode != status {
		w.t.Fatalf("%s %s = %d, want %d: %s", method, url, res.StatusCode, status, data)
	}
	return string(data)
}
