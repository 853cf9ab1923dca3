//go:build !linux

package service

import "time"

func setSlackOfAllThreads(time.Duration) {}
func setSlackOfThisThread(time.Duration) {}
