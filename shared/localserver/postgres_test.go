package localserver

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// privateOptions puts a server under a folder that only this user can enter.
func privateOptions(t *testing.T) Options {
	t.Helper()
	parent := t.TempDir()
	require.NoError(t, os.Chmod(parent, 0o700))
	port, err := FreePort()
	require.NoError(t, err)
	return Options{Dir: filepath.Join(parent, "a server"), Log: filepath.Join(parent, "log"), Port: port, Password: "p@ss/word", Disposable: true}
}

func start(t *testing.T, prepare func(context.Context, Options) (Program, error), options Options) *Process {
	t.Helper()
	program, err := prepare(t.Context(), options)
	require.NoError(t, err)
	process, err := program.Start()
	require.NoError(t, err)
	t.Cleanup(process.Stop)
	require.NoError(t, process.WaitReady(t.Context()))
	return process
}

func TestPostgresKeepsItsDataUnderAPrivateFolder(t *testing.T) {
	options := privateOptions(t)
	for _, statement := range []string{"CREATE TABLE kept ()", "SELECT FROM kept"} {
		process := start(t, Postgres, options)
		conn, err := pgx.Connect(t.Context(), PostgresURL(Addr(options.Port), PostgresAdmin, options.Password, PostgresAdmin))
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), statement)
		require.NoError(t, err)
		process.Stop()
		require.NoError(t, CheckPort(options.Port))
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	options := privateOptions(t)
	start(t, Valkey, options)
	program, err := Postgres(t.Context(), options)
	require.NoError(t, err)
	program.Ready = func(context.Context) error { return os.ErrDeadlineExceeded }
	process, err := program.Start()
	require.NoError(t, err)
	require.ErrorContains(t, process.WaitReady(t.Context()), "could not bind")
}
