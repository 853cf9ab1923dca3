// Command devstack runs the whole Roster suite on loopback, with demo data, until
// it is interrupted.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/caarlos0/env/v11"

	"roster.internal/devstack/stack"
	"roster.internal/shared/service"
)

const usage = `Usage: devstack [--help | --version]

Runs PostgreSQL, Valkey, NATS and Roster's five services on loopback until Ctrl-C.
Settings come from the environment, which is also passed on to the services:

  STACK_DIR (default .stack)
      holds all data, the logs, and the file env with addresses and credentials
  STACK_PORT (default 8080)
      the edge's port; 0 picks a free one
  STACK_CALLERS
      more broker users, separated by commas; OWNER_GRANTS says what they may ask
  WALDUR_URL, WALDUR_TOKEN, WALDUR_CUSTOMERS
      a Waldur to mirror in place of provider-stub and its demo teams
  OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET
      an identity provider to use in place of the development one
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 0:
		err = launch(ctx)
	case len(args) == 2 && args[0] == stack.NodeCommand:
		// Not in the launcher itself, whose children would inherit its loose timers.
		go service.FitProcessors(ctx)
		err = stack.RunNode(ctx, args[1])
	case args[0] == "--version":
		fmt.Println("devstack", service.Version)
	case args[0] == "--help" || args[0] == "-h":
		fmt.Print(usage)
	default:
		err = fmt.Errorf("unknown argument %q; --help lists the settings", args[0])
	}
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "devstack:", err)
		os.Exit(1)
	}
}

func launch(ctx context.Context) error {
	options, err := optionsFrom(env.ToMap(os.Environ()))
	if err != nil {
		return err
	}
	suite, err := stack.Start(ctx, options)
	if err != nil {
		return err
	}
	defer suite.Stop()
	if err := welcome(ctx, os.Stdout, suite, options.BinDir); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func optionsFrom(environ map[string]string) (stack.Options, error) {
	setting := func(name string) string { return strings.TrimSpace(environ[name]) }
	port, err := strconv.Atoi(cmp.Or(setting("STACK_PORT"), "8080"))
	if err != nil {
		return stack.Options{}, fmt.Errorf("STACK_PORT: %q is not a port", setting("STACK_PORT"))
	}
	executable, err := os.Executable()
	if err != nil {
		return stack.Options{}, err
	}
	return stack.Options{
		Dir:     cmp.Or(setting("STACK_DIR"), ".stack"),
		BinDir:  filepath.Dir(executable),
		Port:    port,
		Env:     environ,
		Demo:    true,
		Callers: strings.Fields(strings.ReplaceAll(strings.ToLower(setting("STACK_CALLERS")), ",", " ")),
		Log:     slog.Default(),
	}, nil
}
