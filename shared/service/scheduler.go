package service

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

const (
	refitEvery = 200 * time.Millisecond
	// busyShare is how much of its processors a process uses before it gets another.
	busyShare = 0.8

	// How late the kernel may end a thread's sleep.
	usualSlack, looseSlack, monitorSlack = 50 * time.Microsecond, 2 * time.Millisecond, 8 * time.Millisecond
)

// CapGCPercent lowers GOGC if it is higher. Past the cap, a service's garbage would cost much memory and save little time.
func CapGCPercent(most int) {
	if given := debug.SetGCPercent(most); given < most {
		debug.SetGCPercent(given)
	}
}

// FitProcessors keeps GOMAXPROCS just above what the process uses, unless the environment sets it. While a processor is
// spare, Go wakes a thread for it whenever one goroutine hands over to another, and that costs more than a check does.
func FitProcessors(ctx context.Context) {
	if os.Getenv("GOMAXPROCS") != "" {
		return
	}
	most, before, since := runtime.GOMAXPROCS(0), processorTime(), time.Now()
	var fitted processors
	ticker := time.NewTicker(refitEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		used, now := processorTime(), time.Now()
		fitted.use(min(processorsFor(used-before, now.Sub(since)), most))
		before, since = used, now
	}
}

// processors is how many are in use, and whether the timers have been loosened for that.
type processors struct {
	count int
	loose bool
}

// use also loosens the timers of a process with one. Go's monitor thread is otherwise woken for nearly every message,
// to nap for 20 µs. The price is that a blocking system call may hold the processor for two naps of monitorSlack.
// With more processors the timers must stay tight: the scheduler naps before it steals work.
func (p *processors) use(count int) {
	if p.count != count {
		runtime.GOMAXPROCS(count)
		p.count, p.loose = count, false
		if count == 1 {
			p.loose = setSlackOfAllThreads(monitorSlack)
		} else {
			setSlackOfAllThreads(usualSlack)
		}
	}
	if p.loose {
		// This is usually the thread that waits for timers, and never the monitor thread.
		setSlackOfThisThread(looseSlack)
	}
}

func processorsFor(used, elapsed time.Duration) int {
	return int(used.Seconds()/elapsed.Seconds()/busyShare) + 1
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Fails only for bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
