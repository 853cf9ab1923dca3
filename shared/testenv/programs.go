package testenv

import (
	"context"
	"os"
	"path/filepath"

	"roster.internal/shared/localserver"
)

// programs runs servers as child processes.
type programs struct{}

func (programs) postgres(ctx context.Context) (string, error) {
	return startProgram(ctx, localserver.Postgres)
}

func (programs) valkey(ctx context.Context) (string, error) {
	return startProgram(ctx, localserver.Valkey)
}

func startProgram(ctx context.Context, prepare func(context.Context, localserver.Options) (localserver.Program, error)) (string, error) {
	dir, err := os.MkdirTemp("", "roster-test-")
	if err != nil {
		return "", err
	}
	atExit(func() { os.RemoveAll(dir) })
	port, err := localserver.FreePort()
	if err != nil {
		return "", err
	}
	program, err := prepare(ctx, localserver.Options{
		Dir: dir, Log: filepath.Join(dir, "server.log"), Port: port, Password: password, Disposable: true,
	})
	if err != nil {
		return "", err
	}
	process, err := program.Start()
	if err != nil {
		return "", err
	}
	atExit(process.Stop)
	return localserver.Addr(port), process.WaitReady(ctx)
}
