package service

import (
	"syscall"
	"time"
)

// setTimerSlack says how late the kernel may end this process's sleeps. A build with cgo cannot, and is merely slower.
func setTimerSlack(slack time.Duration) {
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(slack), 0)
}
