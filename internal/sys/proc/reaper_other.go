//go:build unix && !linux

package proc

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// Orphans cannot be adopted here, so the process group is all that is ended.

func adopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func children() []int { return nil }
