package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/propagation"

	"roster.internal/contracts/broker"
	"roster.internal/shared/settings"
)

// Broker is the settings of a service's connection to NATS.
type Broker struct {
	NATSURL        string          `env:"NATS_URL,required" help:"the broker; commas separate the nodes of a cluster, and tls:// demands TLS"`
	NATSUser       string          `env:"NATS_USER" help:"the broker user and caller name; the service's own name if unset"`
	NATSPassword   settings.Secret `env:"NATS_PASSWORD,required" help:"that user's password"`
	NATSCAFile     string          `env:"NATS_CA_FILE" help:"certificates that sign the broker's; the system's if unset"`
	StreamReplicas int             `env:"NATS_STREAM_REPLICAS" envDefault:"1" help:"copies of a stream that this service creates: 1, or 3 or 5 on a cluster"`
}

// Validate names each bad setting.
func (b Broker) Validate() error {
	var problems []error
	if b.NATSUser != "" && !broker.ValidCaller(b.NATSUser) {
		problems = append(problems, errors.New("NATS_USER: use lower-case letters, digits, - and _"))
	}
	if b.StreamReplicas < 1 || b.StreamReplicas > 5 {
		problems = append(problems, errors.New("NATS_STREAM_REPLICAS: must be from 1 to 5"))
	}
	if b.NATSCAFile != "" {
		if err := nats.RootCAs(b.NATSCAFile)(&nats.Options{}); err != nil {
			problems = append(problems, fmt.Errorf("NATS_CA_FILE: %w", err))
		}
	}
	return errors.Join(problems...)
}

// Connect returns at once and keeps trying, whether the broker is down now or goes down later.
func (b Broker) Connect(service string, log *slog.Logger) (*broker.Client, error) {
	options := []nats.Option{
		nats.RetryOnFailedConnect(true),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(200 * time.Millisecond),
		// Leave a frozen node within seconds.
		nats.PingInterval(2 * time.Second),
		nats.MaxPingsOutstanding(2),
		// Fail while disconnected. A request sent from a buffer would act after its caller gave up.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost the broker", "error", err)
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("reached the broker") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Error("broker error", "error", err) }),
	}
	if b.NATSCAFile != "" {
		options = append(options, nats.RootCAs(b.NATSCAFile))
	}
	client, err := broker.Connect(b.NATSURL, cmp.Or(b.NATSUser, service), b.NATSPassword.Reveal(), options...)
	if err != nil {
		return nil, err
	}
	client.Propagate = func(ctx context.Context, header nats.Header) {
		propagation.TraceContext{}.Inject(ctx, headerCarrier(header))
	}
	return client, nil
}

// Connected is a readiness check.
func Connected(client *broker.Client) func(context.Context) error {
	return func(context.Context) error {
		if conn := client.Conn(); !conn.IsConnected() {
			return errors.Join(errors.New("not connected to the broker"), conn.LastError())
		}
		return nil
	}
}

// headerCarrier keeps keys as they are: unlike HTTP's, NATS headers are case-sensitive.
type headerCarrier nats.Header

func (h headerCarrier) Get(key string) string { return nats.Header(h).Get(key) }
func (h headerCarrier) Set(key, value string) { nats.Header(h).Set(key, value) }
func (headerCarrier) Keys() []string          { return propagation.TraceContext{}.Fields() }
