package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"roster.internal/contracts/broker"
)

// session is one command's connection and output.
type session struct {
	process
	*printer
	timeout time.Duration
	// client is nil until the first request.
	client *broker.Client
}

// advised is a failure that has an entry in the table of advice.
type advised struct {
	code string
	error
}

func (a advised) Unwrap() error { return a.error }

// absent is the advice for a service that does not answer.
var absent = map[broker.Service]string{
	broker.ProjectService: "owner_down",
	broker.PartyService:   "party_down",
	broker.SourceService:  "worker_down",
}

func ask[Req, Resp any](ctx context.Context, s *session, op broker.Operation[Req, Resp], request *Req) (*Resp, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	response, err := op.Call(ctx, s.client, request)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return nil, advised{absent[op.Service], fmt.Errorf("nothing answers on %s", op.Service)}
	case broker.CodeOf(err) == broker.Forbidden:
		return nil, advised{"forbidden", fmt.Errorf("%s: %w", op.Name, err)}
	case broker.CodeOf(err) == broker.Unavailable:
		return nil, advised{"unavailable", fmt.Errorf("%s: %w", op.Name, err)}
	}
	return response, err
}

func (s *session) connect() error {
	if s.client != nil {
		return nil
	}
	config, err := loadConfig(s.environ)
	if err != nil {
		return fmt.Errorf("%w: %s", errSettings, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	// A command sent from a reconnect buffer would act after the operator was told that it had failed.
	options := []nats.Option{nats.Timeout(s.timeout), nats.ReconnectBufSize(-1)}
	if config.CAFile != "" {
		options = append(options, nats.RootCAs(config.CAFile))
	}
	if s.client, err = broker.Connect(config.URL, config.User, config.Password.Reveal(), options...); err != nil {
		return advised{"broker_down", err}
	}
	return nil
}

func (s *session) close() {
	if s.client != nil {
		s.client.Close()
	}
}
