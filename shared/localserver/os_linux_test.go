package localserver

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestServersDieWithTheirParent(t *testing.T) {
	const asParent = "LOCALSERVER_TEST_PARENT"
	if os.Getenv(asParent) != "" {
		postgres, valkey := privateOptions(t), privateOptions(t)
		start(t, Postgres, postgres)
		start(t, Valkey, valkey)
		fmt.Println(postgres.Port, valkey.Port)
		_, _ = io.Copy(io.Discard, os.Stdin) // until killed
		return
	}

	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	scratch, err := os.MkdirTemp("", "")
	require.NoError(t, err)
	defer os.RemoveAll(scratch)
	parent.Env = append(os.Environ(), asParent+"=1", "TMPDIR="+scratch)
	_, err = parent.StdinPipe()
	require.NoError(t, err)
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	var postgresPort, valkeyPort int
	_, err = fmt.Fscan(bufio.NewReader(output), &postgresPort, &valkeyPort)
	require.NoError(t, err)
	require.Error(t, CheckPort(postgresPort))
	require.Error(t, CheckPort(valkeyPort))

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.Eventually(t, func() bool {
		return CheckPort(postgresPort) == nil && CheckPort(valkeyPort) == nil
	}, 20*time.Second, probeEvery)
}
