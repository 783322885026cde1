//go:build !linux

package cgroup

import "os/exec"

// Confine does nothing, since only Linux has groups to open.
func (g *Group) Confine(*exec.Cmd) {}

// Guard does nothing, likewise.
func (t *Tree) Guard() error { return nil }
