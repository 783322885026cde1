//go:build !linux

package cgroup

import (
	"os/exec"

	"github.com/tare/tare/internal/sys/reexec"
)

// Joiner and Cleaner are started only on Linux.
var Joiner, Cleaner reexec.Mode

// Confine does nothing, since only Linux has groups to open.
func (g *Group) Confine(*exec.Cmd) {}

// Guard does nothing, likewise.
func (t *Tree) Guard() error { return nil }
