package wire

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Open streams the content of a signed link, for as long as limit allows. It
// sends no credentials and follows no redirect, and its errors leave the link out.
func (a *API) Open(ctx context.Context, link *url.URL, limit time.Duration) (io.ReadCloser, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	req := &http.Request{Method: http.MethodGet, URL: link, Header: http.Header{"User-Agent": {userAgent}}}
	resp, err := a.network.RoundTrip(req.WithContext(ctx)) //nolint:bodyclose // the caller closes the stream
	if err != nil {
		cancel()
		return nil, err
	}
	content := stream{resp.Body, cancel}
	if resp.StatusCode != http.StatusOK {
		content.Close()
		return nil, &Error{Status: resp.StatusCode, Message: fmt.Sprintf("the download from %s failed", link.Host)}
	}
	return content, nil
}

// Download passes the content of a signed link to read.
func (a *API) Download(ctx context.Context, link *url.URL, read func(io.Reader) error) error {
	content, err := a.Open(ctx, link, downloadTimeout)
	if err != nil {
		return err
	}
	defer content.Close()
	return read(content)
}

// A stream is a body that ends its request's context when it is closed.
type stream struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (s stream) Close() error {
	defer s.cancel()
	return s.ReadCloser.Close()
}
