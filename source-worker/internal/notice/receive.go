package notice

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"roster.internal/source-worker/internal/source"
)

const (
	maxBody = 256 << 10
	// maxReceiving bounds the memory that bodies take.
	maxReceiving = 128

	// outcomeRefused is a delivery with the right secret that was not stored.
	outcomeRefused = "refused"
)

// Parser gives the provider's own id for a webhook, if it has one, and what the webhook is about.
type Parser func(header http.Header, body []byte) (identity string, hint source.Hint)

// Server takes webhooks at POST /notices/<secret>, and answers 202 only once JetStream has them.
func (s *Stream) Server(secret string, parse Parser) *http.Server {
	return &http.Server{
		Handler:           &receiver{s, sha256.Sum256([]byte("/notices/" + secret)), parse, make(chan struct{}, maxReceiving)},
		ReadHeaderTimeout: 3 * time.Second,
		ReadTimeout:       5 * time.Second,
		WriteTimeout:      10 * time.Second,
		IdleTimeout:       30 * time.Second,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
}

type receiver struct {
	stream *Stream
	// path is a digest, so that comparing it takes the same time whatever the secret's length.
	path      [sha256.Size]byte
	parse     Parser
	receiving chan struct{}
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	path := sha256.Sum256([]byte(strings.TrimSuffix(request.URL.Path, "/")))
	switch {
	case subtle.ConstantTimeCompare(path[:], r.path[:]) != 1:
		http.NotFound(w, request)
	case request.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "notices are sent with POST", http.StatusMethodNotAllowed)
	default:
		status, reason := r.receive(w, request)
		if status == http.StatusAccepted {
			w.WriteHeader(status)
			return
		}
		r.stream.outcomes.WithLabelValues(outcomeRefused).Inc()
		if status == http.StatusServiceUnavailable {
			w.Header().Set("Retry-After", "1")
		}
		http.Error(w, reason, status)
	}
}

func (r *receiver) receive(w http.ResponseWriter, request *http.Request) (status int, reason string) {
	// A sender that hangs up will not send again, so its delivery is stored all the same.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), time.Second)
	defer cancel()
	select {
	case r.receiving <- struct{}{}:
		defer func() { <-r.receiving }()
	case <-ctx.Done():
		return http.StatusServiceUnavailable, "too many notices at once"
	}

	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, "the body is over 256 KiB"
	}
	if err != nil {
		return http.StatusBadRequest, "the body did not arrive"
	}
	identity, hint := r.parse(request.Header, body)
	if err := r.stream.store(context.WithoutCancel(ctx), NewDelivery(identity, body, hint)); err != nil {
		r.stream.logRetry.Do(func() { r.stream.log.Error("cannot store a notice", "error", err) })
		return http.StatusServiceUnavailable, "the notice was not stored"
	}
	return http.StatusAccepted, ""
}
