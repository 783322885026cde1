package cgroup

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/tare/tare/internal/sys/reexec"
)

// The modes that Confine and Guard need.
var (
	Joiner  = reexec.Mode{Name: "tare-cgroup-join", Main: joinGroups}
	Cleaner = reexec.Mode{Name: "tare-cgroup-clean", Main: cleanUp}
)

const self = "/proc/self/exe"

// joinGroups joins the groups before --, and becomes the program after it.
func joinGroups(args []string) int {
	end := slices.Index(args, "--")
	var err error
	for _, dir := range args[:end] {
		err = cmp.Or(err, write(dir, "cgroup.procs", strconv.Itoa(os.Getpid())))
	}
	if err == nil {
		err = syscall.Exec(args[end+1], args[end+2:], os.Environ())
	}
	fmt.Fprintln(os.Stderr, "tare: cannot start it in its control group:", err)
	return 127
}

// cleanUp removes the folders of a tree when its input ends.
func cleanUp(tops []string) int {
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = dismantle(tops) // there is no one left to tell
	return 0
}

// Confine makes cmd run in the group from its first instruction.
func (g *Group) Confine(cmd *exec.Cmd) {
	cmd.Args = slices.Concat(Joiner.Args(g.dirs.distinct()...), []string{"--", cmd.Path}, cmd.Args)
	cmd.Path = self
}

// Guard starts a process that removes the tree if tare dies without closing it.
func (t *Tree) Guard() error {
	cmd := &exec.Cmd{Path: self, Args: Cleaner.Args(t.top.distinct()...)}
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
