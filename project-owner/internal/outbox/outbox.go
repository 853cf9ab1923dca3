// Package outbox publishes committed events to JetStream: at least once, and in order for each Project.
package outbox

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roster.internal/contracts/broker"
	"roster.internal/project-owner/internal/project"
)

const (
	batchSize = 500
	// publishTimeout is below the time for which the database lets a transaction idle.
	publishTimeout = 3 * time.Second

	streamAge        = 24 * time.Hour
	eventsPerSubject = 256
	duplicateWindow  = 2 * time.Minute
)

// Intent is an event that has been committed and not yet published.
type Intent struct {
	// Place is given by the store.
	Place   int64
	Project project.ID
	EventID string
	Subject string
	Body    []byte
}

// Store holds the intents.
type Store interface {
	// Drain hands the oldest intents to publish and deletes those that it returns, even with an error.
	// It does nothing while another replica is draining.
	Drain(ctx context.Context, limit int, publish func([]Intent) ([]Intent, error)) error
}

// Publisher moves intents to the event stream. It is for one goroutine.
type Publisher struct {
	store    Store
	js       jetstream.JetStream
	replicas int
	// streamExists is forgotten after any failure, in case the broker lost its storage.
	streamExists bool
}

// NewPublisher makes a Publisher for a stream with that many replicas.
func NewPublisher(store Store, conn *nats.Conn, replicas int) (*Publisher, error) {
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(publishTimeout))
	return &Publisher{store: store, js: js, replicas: replicas}, err
}

// Flush publishes until the outbox is empty.
func (p *Publisher) Flush(ctx context.Context) error {
	if err := p.ensureStream(ctx); err != nil {
		return err
	}
	for more := true; more; {
		more = false
		err := p.store.Drain(ctx, batchSize, func(intents []Intent) ([]Intent, error) {
			published, err := p.publish(ctx, intents)
			more = len(intents) == batchSize
			p.streamExists = err == nil
			return published, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Publisher) ensureStream(ctx context.Context) error {
	if p.streamExists {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	_, err := p.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name:              broker.EventStream,
		Subjects:          []string{broker.EventPrefix + ".>"},
		MaxAge:            streamAge,
		MaxMsgsPerSubject: eventsPerSubject,
		Duplicates:        duplicateWindow,
		Replicas:          p.replicas,
	})
	if err != nil {
		return fmt.Errorf("create the event stream: %w", err)
	}
	p.streamExists = true
	return nil
}

// publish sends in waves with one intent of each Project, so that none is stored before its predecessor is.
func (p *Publisher) publish(ctx context.Context, intents []Intent) (published []Intent, err error) {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	for len(intents) > 0 {
		var wave, later []Intent
		inWave := map[project.ID]bool{}
		for _, intent := range intents {
			if inWave[intent.Project] {
				later = append(later, intent)
			} else {
				wave, inWave[intent.Project] = append(wave, intent), true
			}
		}
		if err := p.send(ctx, wave); err != nil {
			return published, fmt.Errorf("publish events: %w", err)
		}
		published, intents = append(published, wave...), later
	}
	return published, nil
}

func (p *Publisher) send(ctx context.Context, wave []Intent) error {
	acks := make([]jetstream.PubAckFuture, len(wave))
	for i, intent := range wave {
		var err error
		if acks[i], err = p.js.PublishAsync(intent.Subject, intent.Body, jetstream.WithMsgID(intent.EventID)); err != nil {
			return err
		}
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
