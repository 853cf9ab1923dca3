package signin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 5 * time.Second
	maxAnswerBytes = 512 << 10
)

// transport reaches the identity provider. It reports every kind of outage as its own error, which the client wraps
// in a *url.Error, so callers can tell one from a refusal.
type transport struct {
	issuer, backchannel *url.URL
}

func newHTTPClient(issuer, backchannel string) (*http.Client, error) {
	issuerURL, issuerErr := url.Parse(issuer)
	backchannelURL, backchannelErr := url.Parse(backchannel)
	if err := errors.Join(issuerErr, backchannelErr); err != nil {
		return nil, err
	}
	return &http.Client{
		Transport: transport{issuer: issuerURL, backchannel: backchannelURL},
		Timeout:   requestTimeout,
		// A redirected POST would carry the code and the client secret elsewhere.
		CheckRedirect: func(_ *http.Request, via []*http.Request) error {
			if via[0].Method != http.MethodGet || len(via) > 3 {
				return errors.New("the identity provider redirected the request")
			}
			return nil
		},
	}, nil
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(t.reroute(request))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return nil, fmt.Errorf("the identity provider answered %d", response.StatusCode)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerBytes))
	if err != nil {
		return nil, fmt.Errorf("read up to %d bytes from the identity provider: %w", maxAnswerBytes, err)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// reroute sends what is meant for the issuer's origin to the backchannel. The Host header stays, because some
// providers derive their issuer from it.
func (t transport) reroute(request *http.Request) *http.Request {
	if t.backchannel.Host == "" || request.URL.Scheme != t.issuer.Scheme || request.URL.Host != t.issuer.Host {
		return request
	}
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host = t.backchannel.Scheme, t.backchannel.Host
	if rest, under := strings.CutPrefix(request.URL.Path, t.issuer.Path+"/"); under && t.backchannel.Path != "" {
		request.URL.Path = t.backchannel.Path + "/" + rest
	}
	return request
}
