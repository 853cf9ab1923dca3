package main

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// relay puts TLS in front of the test's Valkey, and can cut it off.
type relay struct {
	url, caFile string

	mu   sync.Mutex
	down bool
	open []net.Conn
}

func newRelay(w *world) *relay {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: certified.TLS.Certificates})
	require.NoError(w.t, err)
	address, err := url.Parse(w.settings["VALKEY_URL"])
	require.NoError(w.t, err)
	target := address.Host
	address.Scheme, address.Host = "rediss", listener.Addr().String()

	r := &relay{url: address.String(), caFile: writeFile(w.t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}))}
	w.t.Cleanup(func() { listener.Close(); r.setDown(true) })
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			r.connect(front, target)
		}
	}()
	return r
}

func (r *relay) connect(front net.Conn, target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	back, err := net.Dial("tcp", target)
	if err != nil {
		front.Close()
		return
	}
	r.open = append(r.open, back)
	if r.down {
		back.Close()
	}
	go func() { defer back.Close(); _, _ = io.Copy(back, front) }()
	go func() { defer front.Close(); _, _ = io.Copy(front, back) }()
}

func (r *relay) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
	for _, conn := range r.open {
		conn.Close()
	}
}

func writeFile(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestValkeyOutageIs503Never401(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	relay, gateway := newRelay(w), newGateway(w)
	healthy := gateway.start(nil)
	relay.setDown(true)
	e := w.launch(env{"VALKEY_URL": relay.url, "VALKEY_CA_FILE": relay.caFile, "EDGE_GATEWAY_KEYS_FILE": gateway.keysFile, "EDGE_PUBLIC_ORIGIN": audience})
	c := healthy.member("alice").copyTo(e)

	// First Valkey is down as the edge starts, and then it goes down under it.
	for range 2 {
		c.get(membersPath).fails(503, "unavailable")
		c.post("/auth/logout", "").fails(503, "unavailable")
		e.client().signIn("bob").fails(503, "unavailable")
		e.client().get(membersPath, gateway.bearer(membersRequest)...).fails(503, "unavailable")
		require.ErrorContains(t, e.readiness(), "Valkey")

		relay.setDown(false)
		e.awaitReady()
		c.get(membersPath).is(200)
		relay.setDown(true)
	}
}

func TestValkeyCertificateIsVerified(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	e := w.launch(env{"VALKEY_URL": newRelay(w).url})
	e.client().signIn("alice").fails(503, "unavailable")
	require.ErrorContains(t, e.readiness(), "certificate")
}
