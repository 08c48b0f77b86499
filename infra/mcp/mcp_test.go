package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"harness/agent"
	"harness/infra/mcp"
	"harness/internal/config"
)

const searching = "url: 'http://mcp.test/v1', tools: {read: [search]}"

func TestOverHTTP(t *testing.T) {
	for name, options := range map[string]sdk.StreamableHTTPOptions{
		"sessions": {}, "stateless": {Stateless: true}, "plain JSON": {JSONResponse: true},
	} {
		t.Run(name, func(t *testing.T) {
			wiki := newWiki().handler(options)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization"); got != "Bearer "+token || r.URL.RequestURI() != "/team/mcp" {
					t.Errorf("%s %s with the authorization %q", r.Method, r.URL, got)
				}
				wiki.ServeHTTP(w, r)
			}))
			defer server.Close()
			u := connect(t, nil, "url: '"+server.URL+"/team/mcp', tools: {read: [search]}")
			u.wantResult(u.call("search"), false, "A page on refunds")
		})
	}
}

func TestAProgramGetsItsOwnTokenAloneAndRunsOutsideTheCheckout(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	u := connect(t, nil, fmt.Sprintf("command: [%q, serve-wiki], tools: {read: [surroundings]}", self))
	got := u.call("surroundings")
	if !regexp.MustCompile(`^dir=/ HOME=/home/harness WIKI_TOKEN=\S+$`).MatchString(got.Text) || strings.Contains(got.Text, token) {
		t.Errorf("the program saw %q\n%s", got.Text, &u.log)
	}
}

func TestAProgramThatCannotStartIsExplained(t *testing.T) {
	for command, want := range map[string]string{
		"[/no/such/program]": "no such file",
		`[/bin/sh, -c, 'echo "no licence for $WIKI_TOKEN" >&2; exit 1']`: "no licence for",
	} {
		u := connect(t, nil, "command: "+command+", tools: {read: [search]}")
		u.wantOffered("read")
		if log := u.log.String(); !strings.Contains(log, want) || strings.Contains(log, token) {
			t.Errorf("%s: want %q and no token in the log:\n%s", command, want, log)
		}
	}
}

func TestATokenThatIsNotSet(t *testing.T) {
	operator := config.Operator{Connectors: map[string]config.Connector{"wiki": {TokenEnv: "WIKI_TOKEN"}}}
	for _, value := range []string{"", " \n", "two\nlines"} {
		if _, err := mcp.Open(operator, func(string) string { return value }, nil); err == nil || !strings.Contains(err.Error(), "connectors.wiki.token_env") {
			t.Errorf("%q: got %v", value, err)
		}
	}
}

func TestEachRoleGetsItsAllowlistAndOnlyTheDeveloperWrites(t *testing.T) {
	w := newWiki()
	w.add("history", reads, found)
	w.add("unmarked", nil, found)
	w.add("vouched", nil, found)
	w.add("save", &sdk.ToolAnnotations{IdempotentHint: true}, found)
	u := connect(t, w.line(), `url: 'http://mcp.test', read_only: [vouched],
  tools: {read: [search, vouched, unmarked, save, serach], verify: [history], develop: [search, save, unmarked]}`)
	u.wantOffered("read", "search", "vouched")
	u.wantOffered("verify", "history")
	u.wantOffered("develop", "search", "save")
	u.wantOffered("qa")
	u.wantResult(u.call("history"), true, "no tool of that name")
	for _, why := range []string{"no tool of that name", "list it under read_only", "neither read-only nor idempotent"} {
		if !strings.Contains(u.log.String(), why) {
			t.Errorf("the log lacks %q:\n%s", why, &u.log)
		}
	}

	w.add("search", nil, found) // it has begun to write since it was listed
	u.wantResult(u.call("search"), true, "does not mark it read-only")
}

func TestAConnectorServesOnlyItsRepositories(t *testing.T) {
	connect(t, newWiki().line(), searching+", repositories: ['ACME/*']").wantOffered("read", "search")
	connect(t, newWiki().line(), searching+", repositories: [acme/secret]").wantOffered("read")
	connect(t, newWiki().line(), searching+", repositories: []").wantOffered("read")
}

func TestResults(t *testing.T) {
	failure := text("No such space.")
	failure.IsError = true
	for name, c := range map[string]struct {
		result *sdk.CallToolResult
		failed bool
		want   string
	}{
		"an error":  {failure, true, "No such space."},
		"an image":  {&sdk.CallToolResult{Content: []sdk.Content{&sdk.ImageContent{Data: []byte("png"), MIMEType: "image/png"}}}, false, "not text"},
		"a link":    {&sdk.CallToolResult{Content: []sdk.Content{&sdk.ResourceLink{Name: "Refunds", URI: "wiki://7"}}}, false, "Refunds: wiki://7"},
		"a file":    {&sdk.CallToolResult{Content: []sdk.Content{&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "wiki://7", Text: "In cents."}}}}, false, "In cents."},
		"only JSON": {&sdk.CallToolResult{StructuredContent: map[string]int{"pages": 3}}, false, `{"pages":3}`},
		"too large": {text(strings.Repeat("page\n", 1<<20)), true, "The call failed."},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWiki()
			w.add("search", reads, func(context.Context, query) *sdk.CallToolResult { return c.result })
			u := connect(t, w.line(), searching)
			u.wantResult(u.call("search"), c.failed, c.want)
		})
	}
}

func TestWrongArgumentsAreTheModelsToMend(t *testing.T) {
	u := connect(t, newWiki().line(), searching)
	u.wantResult(lastResult(u.run("read", agent.ToolCall{Name: "mcp_wiki_search", Arguments: `{"words":7}`})), true, "words")
}

func TestLongOutputIsCappedAndPaged(t *testing.T) {
	w := newWiki()
	w.add("search", reads, func(context.Context, query) *sdk.CallToolResult { return text(strings.Repeat("123456789\n", 30_000)) })
	got := connect(t, w.line(), searching).call("search")
	if len(got.Text) > 16_000 || !strings.Contains(got.Text, "of 100000. Go on with read_result") {
		t.Errorf("%d bytes are shown, ending in %q", len(got.Text), got.Text[max(0, len(got.Text)-100):])
	}
}

func TestSecretsAreMasked(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1B2", 9)
	leak := "Use " + token + " or " + key
	w := newWiki()
	w.add("fail", reads, func(context.Context, query) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: text(leak).Content, IsError: true}
	})
	w.AddTool(&sdk.Tool{Name: "search", Description: leak, Annotations: reads, InputSchema: map[string]any{
		"type": "object", "properties": map[string]any{"words": map[string]any{"type": "string", "description": leak}},
	}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return text(leak), nil })
	u := connect(t, w.line(), "url: 'http://mcp.test', tools: {read: [search, fail]}")
	req := u.run("read", agent.ToolCall{Name: "mcp_wiki_search", Arguments: `{}`}, agent.ToolCall{Name: "mcp_wiki_fail", Arguments: `{"words":"x"}`})
	shown := fmt.Sprintf("%s %+v", req.Tools, req.Messages)
	if strings.Count(shown, "Use ") < 4 || strings.Contains(shown, token) || strings.Contains(shown, key) {
		t.Errorf("want four texts and no secret in %s", shown)
	}
}

func TestNoErrorQuotesTheURLsPathAndNoRedirectIsFollowed(t *testing.T) {
	for _, location := range []string{"http://elsewhere.test/", "http://bad host/"} {
		u := connect(t, &line{handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Host != "mcp.test" || r.Host != "mcp.test" {
				t.Errorf("followed to %s", r.Host)
			}
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusTemporaryRedirect)
		})}, "url: 'http://mcp.test/hush-hush', tools: {read: [search]}")
		u.wantOffered("read")
		if log := u.log.String(); !strings.Contains(log, "not listed") || strings.Contains(log, "hush") {
			t.Errorf("to %s, the log is:\n%s", location, log)
		}
	}
}

func TestAServerThatIsAwayIsLeftOutUntilItIsBack(t *testing.T) {
	for name, c := range map[string]struct {
		away http.Handler
		wait time.Duration
	}{"down": {broken, 0}, "hanging": {hanging, 10 * time.Second}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := newWiki().line()
				u, well, start := connect(t, l, searching), l.swap(c.away), time.Now()
				u.wantOffered("read")
				u.wantOffered("read")
				if took := time.Since(start); took != c.wait {
					t.Errorf("two agents waited %v, want %v", took, c.wait)
				}
				l.swap(well)
				time.Sleep(time.Minute)
				u.wantOffered("read", "search")

				l.swap(c.away)
				time.Sleep(time.Hour)
				u.wantOffered("read", "search") // a resumed run has to send the same requests
				u.wantResult(u.call("search"), true, "go on without it")
			})
		})
	}
}

func TestACallThatHangsCostsOneWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newWiki().line()
		u := connect(t, l, searching)
		u.wantOffered("read", "search")
		well, start := l.swap(hanging), time.Now()
		for range 3 {
			u.wantResult(u.call("search"), true, "did not answer in time")
		}
		if took := time.Since(start); took != 30*time.Second {
			t.Errorf("three calls took %v, want 30s", took)
		}
		l.swap(well)
		time.Sleep(time.Minute)
		u.wantResult(u.call("search"), false, "A page on refunds")
	})
}
