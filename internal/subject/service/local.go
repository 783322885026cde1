package service

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/tare/tare/internal/sys/cgroup"
	"github.com/tare/tare/internal/sys/proc"
)

// Local runs processes on this machine. None of them outlives tare. The zero value is ready.
type Local struct {
	groups     *cgroup.Tree
	unconfined error
}

// Start starts a program. If the limits cannot be applied, it goes on without them.
func (l *Local) Start(spec Spec) (*Process, error) {
	path, err := proc.LookPath(spec.Words[0], spec.Dir)
	if err != nil {
		return nil, fmt.Errorf("%s cannot run %s: %w; install it, or give its path", spec.Name, spec.Words[0], err)
	}
	// The process writes its log itself, so that tare spends no time on it.
	log, err := os.Create(spec.LogFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := &exec.Cmd{Path: path, Args: spec.Words, Dir: spec.Dir, Stdout: cmp.Or(spec.Stdout, io.Writer(log)), Stderr: log}
	cmd.Env = append(cmd.Environ(), spec.Env...)
	p := &Process{Spec: spec, group: l.group(spec.Limits)}
	if p.group != nil {
		p.group.Confine(cmd)
	}
	if p.tree, err = proc.Start(cmd); err != nil {
		p.release()
		return nil, fmt.Errorf("start %s: %w", spec.Name, err)
	}
	p.reaper = cmd.Process.Pid
	return p, nil
}

func (l *Local) group(limits cgroup.Limits) (g *cgroup.Group) {
	if limits == (cgroup.Limits{}) || l.unconfined != nil {
		return nil
	}
	if l.groups == nil {
		l.groups, l.unconfined = cgroup.Open("/")
		if l.unconfined == nil {
			l.unconfined = l.groups.Guard()
		}
	}
	if l.unconfined == nil {
		g, l.unconfined = l.groups.New(limits)
	}
	return g
}

// Unconfined returns why limits were not applied, or nil if all have been.
func (l *Local) Unconfined() error { return l.unconfined }

// Close frees the control groups, once their processes have been stopped.
func (l *Local) Close() error {
	if l.groups == nil {
		return nil
	}
	return l.groups.Close()
}

// A Process is a program that was started, with all that it starts.
type Process struct {
	Spec
	tree   *proc.Tree
	group  *cgroup.Group // nil without limits
	reaper int
	pid    int // zero until it is needed
}

// Done is closed when it has ended.
func (p *Process) Done() <-chan struct{} { return p.tree.Done() }

// Ending says how it ended, or is empty for success.
func (p *Process) Ending() string {
	err := p.tree.Wait()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return ""
	case p.group != nil && p.group.OutOfMemory():
		return fmt.Sprintf("was killed for memory, at its limit of %.4gMiB,", float64(p.Limits.Memory)/(1<<20))
	case !exited:
		return "failed: " + err.Error()
	case exit.ExitCode() == 128+9:
		return "was killed, perhaps because the machine ran out of memory,"
	}
	return fmt.Sprintf("exited with status %d", exit.ExitCode())
}

// Usage returns what it has used so far.
func (p *Process) Usage() Usage {
	u := p.ownUsage()
	if p.group != nil {
		if cpu, ok := p.group.CPU(); ok {
			u.CPU = cpu
		}
	}
	return u
}

// Log returns the end of what it has printed, or the start of a Go program's crash if that is too long to give whole.
func (p *Process) Log() string {
	const mostBytes, mostLines = 256 << 10, 20
	file, err := os.Open(p.LogFile)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, long := file.Seek(-mostBytes, io.SeekEnd) // a short file stays at its start
	data, _ := io.ReadAll(io.LimitReader(file, mostBytes))
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(string(data), "?")), "\n")
	if long == nil && len(lines) > 1 {
		lines = lines[1:]
	}
	start := max(len(lines)-mostLines, 0)
	for i, line := range lines[:start] {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			start = i
		}
	}
	lines = lines[start:min(start+mostLines, len(lines))]
	for i, line := range lines {
		if len(line) > 2000 {
			lines[i] = strings.ToValidUTF8(line[:2000], "") + "..."
		}
	}
	return strings.Join(lines, "\n")
}

// Stop kills it if need be, and frees its ports and its limits.
func (p *Process) Stop() {
	p.tree.Kill()
	p.release()
}

func (p *Process) release() {
	if p.group != nil {
		_ = p.group.Remove() // Local.Close tries again, and tells
	}
}
