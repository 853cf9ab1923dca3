package notice

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"roster.internal/shared/service"
	"roster.internal/source-worker/internal/source"
)

const (
	// maxSettling is how many deliveries one worker has in hand.
	maxSettling = 32
	// fetchWait also bounds how long a pull that the broker forgot goes unnoticed.
	fetchWait      = time.Second
	reconsumeAfter = 250 * time.Millisecond

	firstRetry, longestRetry = 100 * time.Millisecond, 5 * time.Second
)

// Consume settles deliveries until ctx ends. It makes the stream and the consumer again if they disappear.
func (s *Stream) Consume(ctx context.Context) {
	var settling sync.WaitGroup
	defer settling.Wait()
	inHand := make(chan struct{}, maxSettling)

	service.Repeat(ctx, s.log, "take notices", reconsumeAfter, nil, func(ctx context.Context) error {
		consumer, err := s.ensure(ctx)
		for err == nil {
			err = s.fetch(ctx, consumer, inHand, &settling)
		}
		return err
	})
}

// fetch asks for no more than can be started at once, so that nothing ages in a buffer.
func (s *Stream) fetch(ctx context.Context, consumer jetstream.Consumer, inHand chan struct{}, settling *sync.WaitGroup) error {
	select {
	case inHand <- struct{}{}:
		<-inHand
	case <-ctx.Done():
		return ctx.Err()
	}
	pull, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	batch, err := consumer.Fetch(cap(inHand)-len(inHand), jetstream.FetchContext(pull))
	if err != nil {
		return err
	}
	for message := range batch.Messages() {
		inHand <- struct{}{}
		settling.Go(func() {
			s.handle(ctx, message)
			<-inHand
		})
	}
	if err := batch.Error(); !errors.Is(err, context.DeadlineExceeded) && err != nil {
		return err
	}
	return ctx.Err()
}

// handle acknowledges a message only once its outcome is durable. A lost acknowledgement just means a replay.
func (s *Stream) handle(ctx context.Context, message jetstream.Msg) {
	metadata, err := message.Metadata()
	if err != nil {
		return
	}
	var delivery Delivery
	if err := json.Unmarshal(message.Data(), &delivery); err != nil || !identityPattern.MatchString(delivery.Identity) {
		delivery = NewDelivery("", message.Data(), source.Hint{Malformed: "the stored delivery cannot be read"})
	}

	stop := s.keepInProgress(message)
	outcome, err := s.settle(ctx, delivery, s.clock.Since(metadata.Timestamp))
	stop()

	switch {
	case err == nil:
		s.outcomes.WithLabelValues(outcome).Inc()
		_ = message.Ack()
	case ctx.Err() != nil:
		_ = message.Nak()
	default:
		s.outcomes.WithLabelValues(outcomeRetried).Inc()
		if !errors.Is(err, errNotCommitted) {
			s.logRetry.Do(func() { s.log.Warn("a notice will be retried", "error", err) })
		}
		_ = message.NakWithDelay(min(firstRetry<<min(metadata.NumDelivered-1, 10), longestRetry))
	}
}

func (s *Stream) keepInProgress(message jetstream.Msg) (stop func()) {
	ticker, done := s.clock.NewTicker(ackWait/3), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ticker.Chan():
				_ = message.InProgress()
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}
