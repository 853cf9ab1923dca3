package localserver

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that systems use for outgoing connections, so
// that none is taken from under a server while it restarts.
const firstPort, portCount = 15000, 15000

// handedOut holds ports that are spoken for, though perhaps not yet listened on.
var handedOut sync.Map

// Addr is the loopback address of a port.
func Addr(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// CheckPort returns why a server could not listen on the port, or nil.
func CheckPort(port int) error {
	listener, err := net.Listen("tcp", Addr(port))
	if err != nil {
		return err
	}
	handedOut.Store(port, true)
	return listener.Close()
}

// FreePort picks a loopback port that nothing listens on.
func FreePort() (int, error) {
	for range 200 {
		port := firstPort + rand.IntN(portCount)
		if _, spokenFor := handedOut.LoadOrStore(port, true); !spokenFor && CheckPort(port) == nil {
			return port, nil
		}
	}
	return 0, errors.New("found no free port on 127.0.0.1")
}
