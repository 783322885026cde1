package service

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tare/tare/internal/sys/cgroup"
	"github.com/tare/tare/internal/sys/proc"
)

// Local is the Runtime of processes on this machine. None of them outlives tare.
type Local struct {
	Root string // of the file system that holds the control groups

	mu         sync.Mutex
	groups     *cgroup.Tree
	unconfined error
}

// Start implements Runtime. If the limits cannot be applied, it goes on without them.
func (l *Local) Start(spec Spec) (Process, error) {
	name := spec.Words[0]
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = filepath.Join(spec.Dir, name)
	}
	path, err := exec.LookPath(name)
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		return nil, fmt.Errorf("%s cannot run %s: %w; install it, or give its path", spec.Name, spec.Words[0], failure.Err)
	}
	// The process writes its log itself, so that tare spends no time on it.
	log, err := os.Create(spec.LogFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := &exec.Cmd{Path: path, Args: spec.Words, Dir: spec.Dir, Stdout: cmp.Or(spec.Stdout, io.Writer(log)), Stderr: log}
	cmd.Env = append(cmd.Environ(), spec.Env...)
	p := &local{spec: spec, group: l.group(spec.Limits)}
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
	l.mu.Lock()
	defer l.mu.Unlock()
	if limits == (cgroup.Limits{}) || l.unconfined != nil {
		return nil
	}
	if l.groups == nil {
		l.groups, l.unconfined = cgroup.Open(l.Root)
		if l.unconfined == nil {
			l.unconfined = l.groups.Guard()
		}
	}
	if l.unconfined == nil {
		g, l.unconfined = l.groups.New(limits)
	}
	return g
}

// Unconfined implements Runtime.
func (l *Local) Unconfined() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unconfined
}

// Close implements Runtime.
func (l *Local) Close() error {
	if l.groups == nil {
		return nil
	}
	return l.groups.Close()
}

type local struct {
	spec   Spec
	tree   *proc.Tree
	group  *cgroup.Group // nil without limits
	reaper int
	pid    int // zero until it is needed
}

func (p *local) Done() <-chan struct{} { return p.tree.Done() }

func (p *local) Ending() string {
	err := p.tree.Wait()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return ""
	case p.group != nil && p.group.OutOfMemory():
		return fmt.Sprintf("was killed for memory, at its limit of %.4gMiB,", float64(p.spec.Limits.Memory)/(1<<20))
	case !exited:
		return "failed: " + err.Error()
	case exit.ExitCode() == 128+9:
		return "was killed, perhaps because the machine ran out of memory,"
	}
	return fmt.Sprintf("exited with status %d", exit.ExitCode())
}

func (p *local) Usage() Usage {
	u := p.ownUsage()
	if p.group != nil {
		if cpu, ok := p.group.CPU(); ok {
			u.CPU = cpu
		}
	}
	return u
}

// Log gives the start of a Go program's dying words if they are too long to give whole.
func (p *local) Log() string {
	const mostBytes, mostLines = 256 << 10, 20
	file, err := os.Open(p.spec.LogFile)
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

func (p *local) Stop() {
	p.tree.Kill()
	p.release()
}

func (p *local) release() {
	if p.group != nil {
		_ = p.group.Remove() // closing the runtime tries again, and tells
	}
}
