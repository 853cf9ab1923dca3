// Package localserver runs real servers on loopback for development and tests:
// PostgreSQL and Valkey as child processes, installed first if they are missing,
// and NATS inside this process.
package localserver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	stopGrace    = 20 * time.Second
	logTailBytes = 4 << 10
)

// Program says how to start a server, any number of times.
type Program struct {
	Name string
	Path string
	Args []string
	// Env is the whole environment. Nil means this process's.
	Env []string
	// Log is the file that its output is appended to.
	Log string
	// Ready returns nil once the server does its job.
	Ready func(context.Context) error

	stopSignal   syscall.Signal // asks for a clean exit; zero means SIGTERM
	orphanSignal syscall.Signal // sent if this process dies; zero means SIGKILL
	account      syscall.SysProcAttr
}

// Process is one run of a Program.
type Process struct {
	program  Program
	cmd      *exec.Cmd
	logStart int64
	done     chan struct{}
}

// Start runs the program without waiting for it to be ready. The child has a
// process group of its own, so that Ctrl-C reaches only its parent, which can then
// stop things in order. On Linux it dies with its parent.
func (p Program) Start() (*Process, error) {
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", p.Name, err)
	}
	defer log.Close()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", p.Name, err)
	}

	attributes := p.account
	attributes.Setpgid = true
	dieWithParent(&attributes, cmp.Or(p.orphanSignal, syscall.SIGKILL))
	cmd := exec.Command(p.Path, p.Args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.Env, log, log, &attributes

	process := &Process{program: p, cmd: cmd, logStart: logStart, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the orphan signal when the starting thread ends, so hold on to it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // the outcome is kept in cmd.ProcessState
			close(process.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", p.Name, err)
	}
	return process, nil
}

// Pid is the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Signal sends a signal to the process.
func (p *Process) Signal(signal syscall.Signal) error { return p.cmd.Process.Signal(signal) }

// Stop asks the process to exit, kills it if it will not, and waits until it has gone.
func (p *Process) Stop() {
	// Signalling fails only when the process has gone already.
	_ = p.Signal(cmp.Or(p.program.stopSignal, syscall.SIGTERM))
	_ = p.Signal(syscall.SIGCONT)
	select {
	case <-p.done:
	case <-time.After(stopGrace):
		_ = p.Signal(syscall.SIGKILL)
		<-p.done
	}
}

// WaitReady returns once the server is ready. If it exits first, the error holds
// the last things it said.
func (p *Process) WaitReady(ctx context.Context) error {
	return Await(ctx, p.program.Name, func(ctx context.Context) error {
		select {
		case <-p.done:
			return giveUp(p.exitError())
		default:
			return p.program.Ready(ctx)
		}
	})
}

// exitError describes how a finished process ended.
func (p *Process) exitError() error {
	return fmt.Errorf("%s stopped (%s). From %s:\n%s", p.program.Name, p.cmd.ProcessState, p.program.Log, p.logTail())
}

func (p *Process) logTail() string {
	log, err := os.Open(p.program.Log)
	if err != nil {
		return err.Error()
	}
	defer log.Close()
	end, _ := log.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(log, max(p.logStart, end-logTailBytes), logTailBytes))
	return strings.TrimSpace(string(tail))
}

// run starts a program that ends by itself and waits for its success.
func (p Program) run(ctx context.Context) error {
	process, err := p.Start()
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		process.Stop()
		return context.Cause(ctx)
	case <-process.done:
	}
	if !process.cmd.ProcessState.Success() {
		return process.exitError()
	}
	return nil
}
