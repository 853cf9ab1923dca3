// Package webhook announces changes the way Waldur does.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jonboulle/clockwork"

	"roster.internal/provider-stub/internal/world"
)

const (
	timeout      = 10 * time.Second
	retries      = 8
	maxRetryWait = 10 * time.Minute
	maxRetrying  = 10_000
)

// Target says where and how webhooks are sent.
type Target struct {
	URL        string // empty: nowhere. It holds a secret, so it is never reported.
	Shape      Shape
	FirstRetry time.Duration // doubles with each retry
}

// Result is the outcome of a first attempt.
type Result struct {
	Status     int // zero if no answer came
	SentAt     time.Time
	AcceptedAt time.Time // when a 2xx arrived; otherwise zero
	Err        error
}

// Sender delivers messages to the current [Target].
type Sender struct {
	lifetime context.Context // ends the retries
	clock    clockwork.Clock
	client   *http.Client
	retrying atomic.Int64

	mu     sync.Mutex
	target Target
}

// NewSender returns a Sender with no URL, whose retries last no longer than ctx.
func NewSender(ctx context.Context, clock clockwork.Clock) *Sender {
	return &Sender{
		lifetime: ctx,
		clock:    clock,
		target:   Target{Shape: Hook, FirstRetry: 10 * time.Second},
		client: &http.Client{
			Timeout:       timeout,
			Transport:     &http.Transport{MaxIdleConnsPerHost: 32, IdleConnTimeout: 30 * time.Second},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Target returns the current target.
func (s *Sender) Target() Target {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.target
}

// Retrying counts the messages that wait for another attempt.
func (s *Sender) Retrying() int { return int(s.retrying.Load()) }

// Retarget changes the target, unless the result is invalid.
func (s *Sender) Retarget(change func(*Target)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	target := s.target
	change(&target)
	target.URL = strings.TrimSpace(target.URL)
	if target.FirstRetry <= 0 || target.FirstRetry > maxRetryWait {
		return fmt.Errorf("%w: first_retry must be positive and at most %s", world.ErrInvalid, maxRetryWait)
	}
	if err := errors.Join(CheckURL(target.URL), target.Shape.Check()); err != nil {
		return err
	}
	s.target = target
	return nil
}

// CheckURL refuses a destination that is neither empty nor a web address.
func CheckURL(text string) error {
	if u, err := url.Parse(text); text != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("%w: the webhook URL must start with http:// or https:// and a host", world.ErrInvalid)
	}
	return nil
}

// Send makes the first attempt. If that fails, a message with an ID is retried in the background.
func (s *Sender) Send(message Message) Result {
	result := s.attempt(message)
	if result.AcceptedAt.IsZero() && !result.SentAt.IsZero() && message.ID != "" {
		if s.retrying.Add(1) <= maxRetrying {
			go s.retry(message)
		} else {
			s.retrying.Add(-1)
		}
	}
	return result
}

func (s *Sender) retry(message Message) {
	defer s.retrying.Add(-1)
	waits := backoff.ExponentialBackOff{InitialInterval: s.Target().FirstRetry, Multiplier: 2, MaxInterval: maxRetryWait}
	for range retries {
		select {
		case <-s.lifetime.Done():
			return
		case <-s.clock.After(waits.NextBackOff()):
		}
		if !s.attempt(message).AcceptedAt.IsZero() {
			return
		}
	}
}

func (s *Sender) attempt(message Message) Result {
	destination := s.Target().URL
	if destination == "" {
		return Result{Err: errors.New("no webhook URL is set")}
	}
	request, err := http.NewRequestWithContext(s.lifetime, http.MethodPost, destination, strings.NewReader(message.Body))
	if err != nil {
		return Result{Err: withoutURL(err)}
	}
	request.Header.Set("Content-Type", "application/json")
	if message.ID != "" {
		request.Header.Set("X-Waldur-Message-Id", message.ID)
	}
	result := Result{SentAt: s.clock.Now()}
	response, err := s.client.Do(request)
	if err != nil {
		result.Err = withoutURL(err)
		return result
	}
	defer response.Body.Close()
	if result.Status = response.StatusCode; result.Status/100 == 2 {
		result.AcceptedAt = s.clock.Now()
	}
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // lets the connection be reused
	return result
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
