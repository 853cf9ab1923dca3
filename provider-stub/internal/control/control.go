// Package control lets tests and people change the imitated Waldur, through a JSON API under
// /control/ and a page at /.
package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/jonboulle/clockwork"

	"roster.internal/provider-stub/internal/waldur"
	"roster.internal/provider-stub/internal/webhook"
	"roster.internal/provider-stub/internal/world"
)

// maxBody leaves room to relay a webhook that is too large for its receiver.
const maxBody = 4 << 20

// Controls are the parts that can be driven.
type Controls struct {
	World    *world.World
	API      *waldur.API
	Webhooks *webhook.Sender
	Clock    clockwork.Clock
}

// Handler serves the Waldur API, the control API and the page, and refuses cross-site writes.
func (c Controls) Handler() http.Handler {
	mux := http.NewServeMux()
	c.API.Register(mux)
	c.registerProjects(mux)
	c.registerPeople(mux)
	c.registerBehaviour(mux)
	c.registerPage(mux)
	return http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(mux), maxBody)
}

type (
	object = map[string]any
	noBody = struct{}
)

// route serves an operation that takes and gives JSON. An empty body counts as {}.
func route[Body any](mux *http.ServeMux, pattern string, operation func(*http.Request, Body) (any, error)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var (
			body  Body
			reply any
		)
		err := decode(r.Body, &body)
		if err == nil {
			reply, err = operation(r, body)
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			w.WriteHeader(statusOf(err))
			reply = object{"error": err.Error()}
		}
		_ = json.NewEncoder(w).Encode(reply)
	})
}

func decode(from io.Reader, body any) error {
	decoder := json.NewDecoder(from)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(body)
	if err == nil {
		if _, err = decoder.Token(); err == nil {
			err = errors.New("more than one JSON value")
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%w: body: %w", world.ErrInvalid, err)
}

func statusOf(err error) int {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	switch {
	case errors.Is(err, world.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, world.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, world.ErrConflict):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}

// duration is written like "250ms".
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}
