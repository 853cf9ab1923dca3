// Command rosterctl is the operator's view of Roster: what is stale, why someone is refused, and what to do about it.
// It uses the published broker contracts only.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/jonboulle/clockwork"

	"roster.internal/shared/service"
)

// The exit codes.
const (
	exitOK = iota
	exitFailed
	exitUsage
)

type commands struct {
	JSON    bool             `help:"Print JSON, for scripts."`
	Timeout time.Duration    `default:"15s" help:"How long to wait for each reply."`
	Version kong.VersionFlag `help:"Print the version."`

	Status       statusCommand       `cmd:"" help:"Show what is stale, why, who is affected and what to do."`
	Doctor       doctorCommand       `cmd:"" help:"Check the token, roles, usernames and notices. Exits with 1 on a problem."`
	Explain      explainCommand      `cmd:"" help:"Say why a person is allowed or refused in a Project."`
	Sources      sourcesCommands     `cmd:"" aliases:"source" help:"List, enrol and withdraw sources."`
	Project      projectCommands     `cmd:"" help:"Show, probe, withdraw and close Projects."`
	Party        partyCommands       `cmd:"" help:"Show and suspend people, and end their sessions."`
	Binding      bindingCommands     `cmd:"" help:"Revoke a provider user's binding, or lift that."`
	Quarantine   quarantineCommand   `cmd:"" help:"List the webhook deliveries that were set aside."`
	BrokerConfig brokerConfigCommand `cmd:"" help:"Write the broker's configuration, users and passwords. Needs no connection."`
}

// Validate is called by kong.
func (c *commands) Validate() error {
	if c.Timeout <= 0 {
		return errors.New("--timeout must be positive")
	}
	return nil
}

// process is what a command sees of the world outside.
type process struct {
	environ        []string
	stdin          io.Reader
	stdout, stderr io.Writer
	clock          clockwork.Clock
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], process{os.Environ(), os.Stdin, os.Stdout, os.Stderr, clockwork.NewRealClock()})
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, proc process) int {
	var (
		cli commands
		// answered is set by --help and --version.
		answered bool
	)
	parser := kong.Must(&cli,
		kong.Name("rosterctl"),
		kong.Description("Operate Roster."),
		kong.Vars{"version": "rosterctl " + service.Version},
		kong.Writers(proc.stdout, proc.stderr),
		kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Help(printHelp),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parsed, err := parser.Parse(args)
	if answered {
		return exitOK
	}
	complaints := &printer{out: proc.stderr, json: cli.JSON}
	if err != nil {
		complaints.failure(fmt.Errorf("%w; see rosterctl --help", err))
		return exitUsage
	}

	s := &session{process: proc, printer: &printer{out: proc.stdout, json: cli.JSON}, timeout: cli.Timeout}
	defer s.close()
	parsed.BindTo(ctx, (*context.Context)(nil))
	if err = cmp.Or(parsed.Run(s), s.err); err == nil {
		return exitOK
	}
	complaints.failure(err)
	if errors.Is(err, errSettings) {
		return exitUsage
	}
	return exitFailed
}
