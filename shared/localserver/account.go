package localserver

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const nobody = 65534

var nobodyCredential = &syscall.Credential{Uid: nobody, Gid: nobody}

// account is an identity to run PostgreSQL under, since it refuses to be root.
type account struct {
	owner      int // the user and group id that its files must have
	attributes syscall.SysProcAttr
}

// accounts lists the identities for root to try, least privileged first.
var accounts = append(
	[]account{{owner: nobody, attributes: syscall.SysProcAttr{Credential: nobodyCredential}}},
	privatePathAccounts()...,
)

// unprivileged hands dir to an account other than root that can both reach it and
// run program, and returns the attributes that start a process under that account.
func unprivileged(ctx context.Context, dir, program string) (syscall.SysProcAttr, error) {
	if os.Geteuid() != 0 {
		return syscall.SysProcAttr{}, nil
	}
	for _, candidate := range accounts {
		if handOver(dir, candidate.owner) != nil {
			continue
		}
		probe := exec.CommandContext(ctx, "/bin/sh", "-c", `cd "$1" && exec "$2" --version`, "sh", dir, program)
		attributes := candidate.attributes
		probe.SysProcAttr = &attributes
		if probe.Run() == nil {
			return candidate.attributes, nil
		}
	}
	return syscall.SysProcAttr{}, fmt.Errorf("PostgreSQL cannot run as root, and no other user can reach %s and %s: move them, or run as an ordinary user", dir, program)
}

func handOver(dir string, owner int) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, owner, owner)
	})
}
