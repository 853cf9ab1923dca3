package service

import (
	"syscall"
	"time"
)

// setSlackOfAllThreads reports false in a build with cgo, which is merely slower.
func setSlackOfAllThreads(slack time.Duration) bool {
	_, _, errno := syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(slack), 0)
	return errno == 0
}

func setSlackOfThisThread(slack time.Duration) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(slack), 0) // Cannot fail.
}
