package localserver

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(attributes *syscall.SysProcAttr, signal syscall.Signal) {
	attributes.Pdeathsig = signal
}

// privatePathAccounts are ways for root to run a program as someone else that
// can still pass through root's private folders.
func privatePathAccounts() []account {
	asRoot := []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}}
	return []account{
		// In a user namespace the program sees itself as nobody and root's files as its own.
		{owner: 0, attributes: syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: asRoot, GidMappings: asRoot}},
		// Containers tend to forbid that, but leave root this capability to pass on.
		{owner: nobody, attributes: syscall.SysProcAttr{Credential: nobodyCredential, AmbientCaps: []uintptr{unix.CAP_DAC_OVERRIDE}}},
	}
}
