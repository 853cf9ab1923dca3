package stacktest

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"roster.internal/contracts/httpapi/conformance"
	"roster.internal/devstack/browser"
)

// HoldToContract fails the test if the session gets any answer that the OpenAPI document does not allow.
func HoldToContract(t testing.TB, session *browser.Session) {
	session.Client.Transport = conforming{t, session.Client.Transport}
}

type conforming struct {
	t    testing.TB
	next http.RoundTripper
}

func (c conforming) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	assert.NoError(c.t, conformance.Check(request, response.StatusCode, response.Header, body), request.URL.Path)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
