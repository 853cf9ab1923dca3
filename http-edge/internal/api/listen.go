package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
)

const (
	// keepAliveGrace lets a client that is about to reuse its connection be answered, and told to close it.
	keepAliveGrace = 300 * time.Millisecond
	// How long, and how much of it, a refused request is still read.
	lingerTime, lingerBytes = 500 * time.Millisecond, 16 << 20
	// maxLingering bounds the surplus connections that are being told so. Any more are just closed.
	maxLingering = 256
)

// Serve answers requests until ctx ends, and then those that have already arrived.
func (s *Server) Serve(ctx context.Context, socket net.Listener) error {
	bounded := &listener{
		Listener: socket,
		close:    sync.OnceValue(socket.Close),
		places:   newLane(s.Limits.Connections, 0),
		surplus:  newLane(maxLingering, 0),
		shed:     func() { s.metrics.count("none", errOverloaded) },
	}
	stopped := make(chan error, 1)
	go func() { stopped <- s.app.Listener(bounded) }()
	select {
	case err := <-stopped:
		return fmt.Errorf("serve HTTP: %w", err)
	case <-ctx.Done():
	}

	s.draining.Store(true)
	_ = bounded.Close() // Shutdown reports the same error.
	err := <-stopped
	time.Sleep(keepAliveGrace)
	return errors.Join(err, s.app.Shutdown())
}

// listener bounds open connections. fasthttp can too, but refuses in plain text and without Retry-After.
type listener struct {
	net.Listener
	close           func() error
	places, surplus *lane
	shed            func()
}

func (l *listener) Close() error { return l.close() }

func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.places.enter() {
			// A connection that never sends a byte must not keep its place.
			_ = accepted.SetReadDeadline(time.Now().Add(readTimeout))
			return &connection{Conn: accepted, lane: l.places}, nil
		}
		l.shed()
		if l.surplus.enter() {
			go turnAway(&connection{Conn: accepted, lane: l.surplus})
		} else {
			_ = accepted.Close()
		}
	}
}

func turnAway(conn *connection) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(lingerTime))
	// Clients discard an answer that comes before their request.
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		return
	}
	lingerOnClose(conn)
	body := errOverloaded.json()
	fmt.Fprintf(conn, "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nCache-Control: private, no-store\r\n"+
		"%s: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", fiber.HeaderRetryAfter, retryAfter, problemType, len(body), body)
}

// connection holds a place in its lane until it is closed.
type connection struct {
	net.Conn
	lane           *lane
	linger, closed atomic.Bool
}

// lingerOnClose is for a request that is refused before it has all been read. Closing at once would reset the
// connection, and the client would lose the answer.
func lingerOnClose(conn net.Conn) {
	if ours, ok := conn.(*connection); ok {
		ours.linger.Store(true)
	}
}

func (c *connection) Close() error {
	if c.closed.Swap(true) {
		return nil
	}
	defer c.lane.leave()
	if tcp, ok := c.Conn.(*net.TCPConn); ok && c.linger.Load() {
		_ = tcp.CloseWrite()
		_ = tcp.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.CopyN(io.Discard, tcp, lingerBytes)
	}
	return c.Conn.Close()
}
