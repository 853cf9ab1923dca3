package localserver

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/logger"
	"github.com/nats-io/nats-server/v2/server"

	"roster.internal/shared/brokerconf"
)

const natsStartTimeout = 30 * time.Second

// NATSOptions describe one NATS server with JetStream.
type NATSOptions struct {
	// Dir holds the streams.
	Dir string
	// Port is the client port. Zero picks a free one.
	Port  int
	Users []brokerconf.User
}

// Config renders the options as nats-server configuration.
func (o NATSOptions) Config() (string, error) {
	users, err := brokerconf.Render(o.Users)
	if err != nil {
		return "", err
	}
	port := o.Port
	if port == 0 {
		port = server.RANDOM_PORT
	}
	return fmt.Sprintf(natsConfig, port, brokerconf.Quote(o.Dir), users), nil
}

const natsConfig = `host: "127.0.0.1"
port: %d
jetstream { store_dir: %s }
# Each reply has a subject of its own, so this cache would only churn.
disable_sublist_cache: true
%s`

// NATS is a server that runs inside this process.
type NATS struct {
	server *server.Server
	log    *natsLog
}

// StartNATS runs a server with the given configuration text, appending its log to
// the file logPath, and returns once it accepts connections.
func StartNATS(config, logPath string) (*NATS, error) {
	options := &server.Options{NoSigs: true}
	if err := options.ProcessConfigString(config); err != nil {
		return nil, fmt.Errorf("configure NATS: %w", err)
	}
	// The logger exits the process if it cannot open its file.
	file, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	file.Close()
	embedded, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	n := &NATS{server: embedded, log: &natsLog{
		Logger: logger.NewFileLogger(logPath, true, false, false, false),
		fatal:  make(chan error, 1),
	}}
	embedded.SetLogger(n.log, false, false)
	embedded.Start()

	select {
	case err = <-n.log.fatal:
	default:
		if !embedded.ReadyForConnections(natsStartTimeout) {
			err = errors.New("it accepts no connections, see " + logPath)
		}
	}
	if err != nil {
		n.Stop()
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	return n, nil
}

// URL is where clients connect.
func (n *NATS) URL() string { return n.server.ClientURL() }

// Stop shuts the server down and waits for it.
func (n *NATS) Stop() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
	n.log.Close()
}

// natsLog keeps the server's fatal errors from ending the process around it.
type natsLog struct {
	*logger.Logger
	fatal chan error
}

func (l *natsLog) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
