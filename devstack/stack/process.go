package stack

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"syscall"
	"time"

	"roster.internal/shared/localserver"
)

const (
	// A process that dies comes back at once; one that keeps dying, more and more slowly.
	firstRestartDelay   = 100 * time.Millisecond
	longestRestartDelay = 2 * time.Second
	steadyUptime        = 10 * time.Second
)

// Process is a supervised server or service: whenever it dies, it is started again.
// Its methods are safe for concurrent use.
type Process struct {
	// Name is unique in the stack, such as "project-owner-2".
	Name string
	// Service is what it is a replica of, such as Owner.
	Service string
	// OpsURL is the origin of a service's /healthz, /readyz and /metrics.
	OpsURL string
	// LogFile holds the output of all its runs.
	LogFile string

	pidFile string
	log     *slog.Logger

	mu      sync.Mutex
	program localserver.Program
	run     *localserver.Process // the latest run, perhaps dead; nil while stopped on purpose
	delay   time.Duration        // before the last restart
}

// Pid is the id of the latest run, or zero while the process is stopped.
func (p *Process) Pid() int {
	if run := p.latest(); run != nil {
		return run.Pid()
	}
	return 0
}

// Path is the program that it runs.
func (p *Process) Path() string { return p.program.Path }

// Start runs a stopped process and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	p.mu.Lock()
	var err error
	if p.run == nil {
		p.delay = 0
		err = p.launch()
	}
	run := p.run
	p.mu.Unlock()
	if err != nil {
		return err
	}
	return run.WaitReady(ctx)
}

// Stop lets the process drain and exit. It stays down until Start.
func (p *Process) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run != nil {
		p.run.Stop()
		p.run = nil
		os.Remove(p.pidFile)
	}
}

// Restart is Stop and then Start.
func (p *Process) Restart(ctx context.Context) error {
	p.Stop()
	return p.Start(ctx)
}

// Setenv changes a setting for the runs that follow.
func (p *Process) Setenv(name, value string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.program.Env = append(p.program.Env, name+"="+value)
}

// Kill ends the process without warning and returns once it has gone. WaitReady
// waits for its return.
func (p *Process) Kill() error {
	run, err := p.signal(syscall.SIGKILL)
	if err == nil {
		<-run.Done()
	}
	return err
}

// Pause freezes the process with its connections open. For PostgreSQL that holds
// up new connections only, as each open one has a process of its own.
func (p *Process) Pause() error {
	_, err := p.signal(syscall.SIGSTOP)
	return err
}

// Resume undoes Pause.
func (p *Process) Resume() error {
	_, err := p.signal(syscall.SIGCONT)
	return err
}

// WaitReady returns once the process does its job, however many runs that takes.
func (p *Process) WaitReady(ctx context.Context) error {
	return localserver.Await(ctx, p.Name, p.program.Ready)
}

func (p *Process) latest() *localserver.Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.run
}

func (p *Process) signal(signal syscall.Signal) (*localserver.Process, error) {
	run := p.latest()
	if run == nil {
		return nil, fmt.Errorf("%s is stopped", p.Name)
	}
	return run, run.Signal(signal)
}

// launch needs p.mu.
func (p *Process) launch() error {
	run, err := p.program.Start()
	if err != nil {
		return err
	}
	p.run = run
	go p.supervise(run)
	return writePid(p.pidFile, run.Pid())
}

func (p *Process) supervise(run *localserver.Process) {
	started := time.Now()
	<-run.Done()
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(started) > steadyUptime {
		p.delay = 0
	}
	for p.run == run {
		p.delay = min(max(2*p.delay, firstRestartDelay), longestRestartDelay)
		delay := p.delay
		p.mu.Unlock()
		time.Sleep(delay)
		p.mu.Lock()
		if p.run != run {
			return
		}
		p.log.Warn("restarting a process that died", "process", p.Name, "log", p.LogFile)
		if err := p.launch(); err != nil {
			p.log.Error("cannot restart", "process", p.Name, "error", err)
		}
	}
}
