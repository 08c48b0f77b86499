package mcp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os/exec"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxResponse is the most bytes that are read of one HTTP answer.
const maxResponse = 4 << 20

var errTooSlow = errors.New("the server did not answer in time")

// within runs one exchange in a new session. The client offers the server nothing: no sampling, no roots, no questions.
func within[T any](ctx context.Context, limit time.Duration, s *server, exchange func(context.Context, *sdk.ClientSession) (T, error)) (answer T, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTooSlow)
	defer cancel()
	client := sdk.NewClient(&sdk.Implementation{Name: "harness", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	session, err := client.Connect(ctx, s.dial(ctx), nil)
	if err == nil {
		defer session.Close()
		answer, err = exchange(ctx, session)
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return answer, err
}

func (s *server) overHTTP(transport http.RoundTripper) func(context.Context) sdk.Transport {
	return func(ctx context.Context) sdk.Transport {
		return &sdk.StreamableClientTransport{
			Endpoint: s.Destination(), DisableStandaloneSSE: true,
			HTTPClient: &http.Client{
				Transport:     endpoint{ctx, s.URL, s.token, cmp.Or(transport, http.DefaultTransport)},
				CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			},
		}
	}
}

// An endpoint sends a session's requests to the operator's URL, with the token.
// The SDK knows only the origin, so none of its errors can quote a secret in the path.
type endpoint struct {
	session    context.Context // also bounds the SDK's farewells, which outlive the context of a call
	url, token string
	next       http.RoundTripper
}

func (e endpoint) RoundTrip(req *http.Request) (res *http.Response, err error) {
	req = req.Clone(e.session)
	if req.URL, err = url.Parse(e.url); err != nil {
		return nil, errors.New("the connector's URL is not valid")
	}
	if e.token != "" {
		req.Header.Set("Authorization", "Bearer "+e.token)
	}
	if res, err = e.next.RoundTrip(req); err == nil {
		res.Body = http.MaxBytesReader(nil, res.Body, maxResponse)
	}
	return res, err
}

// overPipes gives the program none of the process's secrets but its own token.
func (s *server) overPipes(getenv func(string) string) func(context.Context) sdk.Transport {
	env := []string{}
	for _, name := range []string{"PATH", "HOME", s.TokenEnv} {
		if name != "" && getenv(name) != "" {
			env = append(env, name+"="+getenv(name))
		}
	}
	return func(ctx context.Context) sdk.Transport {
		cmd := exec.CommandContext(ctx, s.Command[0], s.Command[1:]...)
		cmd.Env, cmd.Dir = env, "/" // in a checkout, a launcher such as npx would run the repository's code
		return &sdk.CommandTransport{Command: cmd, TerminateDuration: time.Second}
	}
}
