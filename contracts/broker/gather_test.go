package broker

import (
	"bytes"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEverythingWrittenArrivesInOrderBeforeTheClose(t *testing.T) {
	near, far := net.Pipe()
	conn := gather(near)
	var written bytes.Buffer
	go func() {
		defer conn.Close()
		for i := range 2000 {
			// nats.go also writes nothing at all, and reuses its buffer.
			message := bytes.Repeat([]byte{byte(i)}, i%1000)
			written.Write(message)
			_, _ = conn.Write(message)
			clear(message)
		}
	}()
	received, err := io.ReadAll(far)
	require.NoError(t, err)
	require.Equal(t, written.Bytes(), received)
}

func TestClosingAfterAnEmptyWriteReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, _ := net.Pipe()
		conn := gather(near)
		_, err := conn.Write(nil)
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	})
}

func TestABrokerThatTakesNothingHoldsWritersUpAndIsThenLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, _ := net.Pipe()
		conn, began, accepted := gather(near), time.Now(), 0
		for err := error(nil); err == nil; accepted += 1024 {
			_, err = conn.Write(make([]byte, 1024))
		}
		require.Equal(t, sendTimeout, time.Since(began))
		require.LessOrEqual(t, accepted, 3*maxGathered)
		_, err := conn.Read(make([]byte, 1))
		require.Error(t, err, "the reader notices, and so reconnects")
	})
}
