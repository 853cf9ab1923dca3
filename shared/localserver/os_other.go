//go:build !linux

package localserver

import "syscall"

// Only Linux can tie a child's life to its parent's.
func dieWithParent(*syscall.SysProcAttr, syscall.Signal) {}

func privatePathAccounts() []account { return nil }
