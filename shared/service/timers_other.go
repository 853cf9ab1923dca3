//go:build !linux

package service

import "time"

func setTimerSlack(time.Duration) {}
