//go:build !linux

package cgroup

import (
	"os/exec"

	"github.com/tare/tare/internal/sys/reexec"
)

// Usher and Janitor are started only on Linux.
var Usher, Janitor reexec.Mode

// Confine does nothing, since only Linux has groups to open.
func (g *Group) Confine(*exec.Cmd) {}

// Guard does nothing, likewise.
func (t *Tree) Guard() error { return nil }
