package broker

import (
	"net"
	"sync"
	"time"

	"roster.internal/contracts/yield"
)

const (
	// maxGathered is how much may wait before a writer has to wait too.
	maxGathered = 256 << 10
	// sendTimeout gives up on a broker that takes nothing.
	sendTimeout = 5 * time.Second
)

type gatheringDialer struct{ net.Dialer }

func (d *gatheringDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := d.Dialer.Dial(network, address)
	if err != nil {
		return nil, err
	}
	return gather(conn), nil
}

// gatheringConn lets the goroutines that are ready to run add their messages before it sends. By itself nats.go makes
// a system call for nearly every message, which under load costs more than answering it. There is no timer.
type gatheringConn struct {
	net.Conn

	mu sync.Mutex
	// progress is signalled after each send.
	progress       sync.Cond
	waiting, spare []byte
	sending        bool
	// err is why a send failed. The connection is then closed, so that its reader notices too.
	err error
}

func gather(conn net.Conn) *gatheringConn {
	c := &gatheringConn{Conn: conn}
	c.progress.L = &c.mu
	return c
}

func (c *gatheringConn) Write(message []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil && len(c.waiting) >= maxGathered {
		c.progress.Wait()
	}
	if c.err != nil {
		return 0, c.err
	}
	c.waiting = append(c.waiting, message...)
	if !c.sending && len(c.waiting) > 0 {
		c.sending = true
		go c.send()
	}
	return len(message), nil
}

func (c *gatheringConn) waitingBytes() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.waiting)
}

func (c *gatheringConn) send() {
	yield.WhileGrowing(c.waitingBytes)
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.waiting) > 0 && c.err == nil {
		gathered := c.waiting
		c.waiting = c.spare[:0]
		c.mu.Unlock()
		_ = c.Conn.SetWriteDeadline(time.Now().Add(sendTimeout)) // On a closed connection the write fails too.
		_, err := c.Conn.Write(gathered)
		c.mu.Lock()
		c.spare, c.err = gathered, err
		c.progress.Broadcast()
	}
	if c.sending = false; c.err != nil {
		_ = c.Conn.Close()
	}
}

// SetWriteDeadline does nothing: a send may outlast the write that began it, and has a deadline of its own.
func (*gatheringConn) SetWriteDeadline(time.Time) error { return nil }

// Close first sends what has been written.
func (c *gatheringConn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.sending {
		c.progress.Wait()
	}
	return c.Conn.Close()
}
