// Package conformance lets tests hold the edge's answers to the active OpenAPI document.
package conformance

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"roster.internal/contracts/httpapi"
)

var projectSegment = regexp.MustCompile(`^/api/v1/projects/[^/]+`)

// Document is the active document, parsed once.
var Document = sync.OnceValues(func() (*openapi3.T, error) {
	openapi3filter.RegisterBodyDecoder("text/html", openapi3filter.PlainBodyDecoder)
	return openapi3.NewLoader().LoadFromData(httpapi.Active)
})

// Check holds an answer to its operation. An error that came before any operation must still be a Problem.
func Check(request *http.Request, status int, header http.Header, body []byte) error {
	contract, err := Document()
	if err != nil {
		return err
	}
	route := &routers.Route{Spec: contract, Method: request.Method}
	template := projectSegment.ReplaceAllString(strings.TrimSuffix(request.URL.Path, "/"), "/api/v1/projects/{projectId}")
	if item := contract.Paths.Value(template); item != nil && status != http.StatusRequestHeaderFieldsTooLarge {
		route.Operation = item.Operations()[request.Method]
	}
	if route.Operation == nil {
		if status < http.StatusBadRequest {
			return nil
		}
		var problem any
		if err := json.Unmarshal(body, &problem); err != nil {
			return err
		}
		return contract.Components.Schemas["Problem"].Value.VisitJSON(problem)
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 status,
		Header:                 header,
		Body:                   io.NopCloser(bytes.NewReader(body)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
}
