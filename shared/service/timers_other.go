//go:build !linux

package service

import "time"

func setSlackOfAllThreads(time.Duration) bool { return false }
func setSlackOfThisThread(time.Duration)      {}
