package notice

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jonboulle/clockwork"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"roster.internal/contracts/broker"
	"roster.internal/source-worker/internal/source"
)

const (
	// maxAge is well inside the owner's retention of receipts.
	maxAge   = 24 * time.Hour
	maxBytes = 64 << 20
	// ackWait is how soon another worker takes over from one that died.
	ackWait = 3 * time.Second

	// storeFor is how long a webhook waits for JetStream. Event hooks are never sent again.
	storeFor, storeTry = 4 * time.Second, 1500 * time.Millisecond
	manageTimeout      = 3 * time.Second
)

// Options are a Stream's parts.
type Options struct {
	Conn     *nats.Conn
	Instance source.Instance
	Replicas int
	Owner    Owner
	Reader   Reader
	Clock    clockwork.Clock
	Log      *slog.Logger
	Metrics  prometheus.Registerer
}

// Stream is the queue of one instance's deliveries, which all its workers share.
type Stream struct {
	js                jetstream.JetStream
	subject, consumer string
	replicas          int
	owner             Owner
	reader            Reader
	lookups           *lookups
	clock             clockwork.Clock
	log               *slog.Logger
	logRetry          rate.Sometimes
	outcomes          *prometheus.CounterVec
}

// NewStream makes a Stream without touching the broker.
func NewStream(options Options) (*Stream, error) {
	js, err := jetstream.New(options.Conn)
	if err != nil {
		return nil, err
	}
	name := strings.ReplaceAll(options.Instance.Name, ".", "~")
	s := &Stream{
		js:       js,
		subject:  broker.NoticePrefix + "." + options.Instance.Provider + "." + name,
		consumer: options.Instance.Provider + "_" + name,
		replicas: options.Replicas,
		owner:    options.Owner,
		reader:   options.Reader,
		lookups:  &lookups{reader: options.Reader, projects: map[source.ID]*lookup{}},
		clock:    options.Clock,
		log:      options.Log,
		logRetry: rate.Sometimes{Interval: 10 * time.Second},
		outcomes: promauto.With(options.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "roster_notices_total",
			Help: "Webhook deliveries by outcome. One that is retried counts once more each time.",
		}, []string{"outcome"}),
	}
	for _, outcome := range []string{"accepted", "ignored", "unavailable", "quarantined", outcomeReplayed, outcomeRetried, outcomeRefused} {
		s.outcomes.WithLabelValues(outcome)
	}
	return s, nil
}

// Ensure creates the stream and its consumer, or brings their settings up to date.
func (s *Stream) Ensure(ctx context.Context) error {
	_, err := s.ensure(ctx)
	return err
}

func (s *Stream) ensure(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, manageTimeout)
	defer cancel()
	stream, err := s.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name:      broker.NoticeStream,
		Subjects:  []string{broker.NoticePrefix + ".>"},
		Retention: jetstream.WorkQueuePolicy,
		Storage:   jetstream.FileStorage,
		Replicas:  s.replicas,
		MaxAge:    maxAge,
		MaxBytes:  maxBytes,
		// When full, refuse a new delivery rather than drop one that was acknowledged.
		Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", broker.NoticeStream, err)
	}
	consumer, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable:       s.consumer,
		FilterSubject: s.subject,
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       ackWait,
		// Deliveries that wait for a retry count as pending, and must not hold up new ones.
		MaxAckPending: -1,
	})
	if err != nil {
		return nil, fmt.Errorf("create the consumer of %s: %w", broker.NoticeStream, err)
	}
	return consumer, nil
}

// store returns once JetStream has the delivery. It sets no message id: JetStream would drop a known identity with
// other content, and the owner's receipts deal with repeats.
func (s *Stream) store(ctx context.Context, delivery Delivery) error {
	body, err := json.Marshal(delivery)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, storeFor)
	defer cancel()
	_, err = backoff.Retry(ctx, func() (*jetstream.PubAck, error) {
		ctx, cancel := context.WithTimeout(ctx, storeTry)
		defer cancel()
		ack, err := s.js.Publish(ctx, s.subject, body, jetstream.WithRetryAttempts(0))
		if errors.Is(err, jetstream.ErrNoStreamResponse) {
			return nil, errors.Join(err, s.Ensure(ctx))
		}
		return ack, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)))
	return err
}

// Backlog is how many deliveries have no outcome yet.
func (s *Stream) Backlog(ctx context.Context) (uint64, error) {
	consumer, err := s.js.Consumer(ctx, broker.NoticeStream, s.consumer)
	if err != nil {
		return 0, err
	}
	info := consumer.CachedInfo()
	return info.NumPending + uint64(info.NumAckPending), nil
}
