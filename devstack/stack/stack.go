// Package stack runs the whole suite on loopback, each service as a process of its
// own, on real PostgreSQL, Valkey and NATS. The launcher, the whole-suite tests, the
// benchmark and the chaos run all go through it.
package stack

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"roster.internal/contracts/broker"
	"roster.internal/devstack/browser"
	"roster.internal/shared/localserver"
)

// readyTimeout bounds each step of a start, apart from installing servers.
const readyTimeout = time.Minute

// Stack is a running suite. Its fields are for reading.
type Stack struct {
	// Dir is the absolute path of its state.
	Dir string
	// EdgeURL is the origin that browsers use. EdgeURLs are the replicas' own.
	EdgeURL  string
	EdgeURLs []string
	// NATSURL lists every node, with commas between.
	NATSURL string
	// Passwords has every broker user's password.
	Passwords map[string]string
	// NoticeURLs take webhooks, one for each worker. provider-stub sends to the first.
	NoticeURLs []string
	// Instance is the provider instance of the mirrored Projects.
	Instance string
	// StubURL and StubToken are empty with an outside Waldur.
	StubURL, StubToken string
	Issuer             string

	// AdminDatabaseURL is PostgreSQL's superuser; the other two are the services' own.
	AdminDatabaseURL, OwnerDatabaseURL, PartyDatabaseURL string
	ValkeyURL                                            string

	// Parties has the Party id of each demo user, by username, and DemoProject the id
	// of the Project that alice administers. They are set as far as Options.Demo applies.
	Parties     map[string]string
	DemoProject string

	options   Options
	state     *state
	lock      *os.File
	processes []*Process
	embedded  *localserver.NATS
	stopOnce  sync.Once
}

// Start runs the suite and returns once it is ready. ctx bounds only the start: the
// suite runs until Stop. After an error nothing is left running.
func Start(ctx context.Context, options Options) (*Stack, error) {
	options, err := options.normalised()
	if err != nil {
		return nil, err
	}
	lock, err := lockDir(options.Dir)
	if err != nil {
		return nil, err
	}
	s := &Stack{Dir: options.Dir, options: options, lock: lock}
	if err := s.start(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Stack) start(ctx context.Context) (err error) {
	// Scripts wait for the env file, so one left by a killed launcher must go.
	os.Remove(s.EnvFile())
	if err := writePid(s.path(launcherPidFile), os.Getpid()); err != nil {
		return fmt.Errorf("STACK_DIR: %w", err)
	}
	if s.state, err = loadState(s.Dir); err != nil {
		return err
	}
	if err := s.chooseAddresses(); err != nil {
		return err
	}
	if err := s.addServers(ctx); err != nil {
		return err
	}
	s.addServices()
	if err := s.state.save(); err != nil {
		return err
	}

	// The services could start in any order. In this one none has to wait and retry,
	// and the first read of each Project already finds the demo users' Parties.
	for _, step := range []func(context.Context) error{
		s.starting(Postgres, Valkey, NATS, Provider),
		s.createDatabases,
		s.starting(Owner, Party),
		s.starting(Edge),
		s.signInDemoUsers,
		s.starting(Worker),
		s.awaitDemoProjects,
	} {
		stepCtx, cancel := context.WithTimeout(ctx, readyTimeout)
		err := step(stepCtx)
		cancel()
		if err != nil {
			return err
		}
	}
	return s.writeEnvFile()
}

func (s *Stack) starting(services ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, process := range s.Processes(services...) {
			group.Go(func() error { return process.Start(ctx) })
		}
		return group.Wait()
	}
}

// Stop drains the services, then stops the servers. The data stays in Dir.
func (s *Stack) Stop() {
	s.stopOnce.Do(func() {
		os.Remove(s.EnvFile())
		for _, services := range [][]string{{Edge, Worker}, {Owner, Party, Provider}, {Postgres, Valkey, NATS}} {
			var stopping sync.WaitGroup
			for _, process := range s.Processes(services...) {
				stopping.Go(process.Stop)
			}
			stopping.Wait()
		}
		if s.embedded != nil {
			s.embedded.Stop()
		}
		os.Remove(s.path(launcherPidFile))
		s.lock.Close()
	})
}

// Processes lists the replicas of the given services, or every process if none is given.
func (s *Stack) Processes(services ...string) []*Process {
	return slices.DeleteFunc(slices.Clone(s.processes), func(p *Process) bool {
		return len(services) > 0 && !slices.Contains(services, p.Service)
	})
}

// Process finds a process by name. It is nil if there is none.
func (s *Stack) Process(name string) *Process {
	if i := slices.IndexFunc(s.processes, func(p *Process) bool { return p.Name == name }); i >= 0 {
		return s.processes[i]
	}
	return nil
}

// WaitReady returns once every process has been seen ready.
func (s *Stack) WaitReady(ctx context.Context) error {
	for _, process := range s.processes {
		if err := process.WaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Connect opens a broker client for one of the users in Passwords.
func (s *Stack) Connect(caller string) (*broker.Client, error) {
	return broker.Connect(s.NATSURL, caller, s.Passwords[caller])
}

// SignIn takes a user through the development identity provider.
func (s *Stack) SignIn(ctx context.Context, username string) (*browser.Session, error) {
	return browser.SignInVia(ctx, s.EdgeURL, s.EdgeURLs[0], username)
}

func (s *Stack) add(service, name string, program localserver.Program) *Process {
	program.Name, program.Log = name, s.path(name+".log")
	process := &Process{
		Name: name, Service: service, LogFile: program.Log,
		pidFile: s.path(name + ".pid"), log: s.options.Log, program: program,
	}
	s.processes = append(s.processes, process)
	return process
}

func (s *Stack) path(name string) string { return filepath.Join(s.Dir, name) }
