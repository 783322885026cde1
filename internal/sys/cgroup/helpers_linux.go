package cgroup

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
)

// Either of these, as the first argument, turns any program that links this
// package into a helper, as in package proc.
const (
	usherName   = "tare-usher"   // joins the groups before --, and becomes the program after it
	janitorName = "tare-janitor" // removes a tree when its input ends

	self = "/proc/self/exe"
)

func init() {
	switch {
	case len(os.Args) < 2:
	case os.Args[0] == janitorName:
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = dismantle(os.Args[1:]) // there is no one left to tell
		os.Exit(0)
	case os.Args[0] == usherName:
		fmt.Fprintln(os.Stderr, "tare: cannot start it in its control group:", usher(os.Args[1:]))
		os.Exit(127)
	}
}

func usher(args []string) error {
	end := slices.Index(args, "--")
	for _, dir := range args[:end] {
		if err := write(dir, "cgroup.procs", strconv.Itoa(os.Getpid())); err != nil {
			return err
		}
	}
	return syscall.Exec(args[end+1], args[end+2:], os.Environ())
}

// Confine makes cmd run in the group from its first instruction.
func (g *Group) Confine(cmd *exec.Cmd) {
	cmd.Args = slices.Concat([]string{usherName}, g.dirs.distinct(), []string{"--", cmd.Path}, cmd.Args)
	cmd.Path = self
}

// Guard starts a process that removes the tree if tare dies without closing it.
func (t *Tree) Guard() error {
	cmd := &exec.Cmd{Path: self, Args: append([]string{janitorName}, t.top.distinct()...)}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	t.dismiss = func() {
		lifeline.Close()
		_ = cmd.Wait()
	}
	return nil
}
