package service

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/cgroup"
	"github.com/tare/tare/internal/sys/proc"
)

// A Process is a program that was started, with all that it starts.
type Process struct {
	Spec
	tree   *proc.Tree
	group  *cgroup.Group // nil without limits
	box    *box          // nil on the host
	reaper int
	pid    int // zero until it is needed
}

// Done is closed when it has ended.
func (p *Process) Done() <-chan struct{} { return p.tree.Done() }

const (
	killedStatus    = 128 + 9
	killedForMemory = "was killed for memory, "
)

// Ending says how it ended, or is empty for success.
func (p *Process) Ending() string {
	err := p.tree.Wait()
	exit, exited := errors.AsType[*exec.ExitError](err)
	limit := fmt.Sprintf("at its limit of %.4gMiB,", float64(p.Limits.Memory)/(1<<20))
	switch {
	case err == nil:
		return ""
	case p.box != nil && p.box.engineFault() != "":
		return p.box.engineFault()
	case p.outOfMemory() && p.Limits.Memory == 0:
		return "was killed when the machine, or that of the container engine, ran out of memory,"
	case p.outOfMemory():
		return killedForMemory + limit
	case !exited:
		return "failed: " + err.Error()
	case exit.ExitCode() == killedStatus && p.box != nil && p.Limits.Memory > 0:
		// An engine may miss the kernel's notice.
		return killedForMemory + "it seems, " + limit
	case exit.ExitCode() == killedStatus:
		return "was killed, perhaps because the machine ran out of memory,"
	}
	return fmt.Sprintf("exited with status %d", exit.ExitCode())
}

func (p *Process) outOfMemory() bool {
	return p.group != nil && p.group.OutOfMemory() || p.box != nil && p.box.outOfMemory()
}

// Usage returns what it has used so far. That is quick, in a container too.
func (p *Process) Usage() Usage {
	if p.box != nil {
		return p.box.usage(p.ownUsage)
	}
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
	if p.box != nil {
		p.box.remove() // first, since podman needs a process of the tree for that
	}
	p.tree.Kill()
	p.release()
}

func (p *Process) release() {
	if p.group != nil {
		_ = p.group.Remove() // Runtime.Close tries again, and tells
	}
}

// Usage is what a process has used. A field is zero where the system does not tell.
type Usage struct {
	CPU            time.Duration
	Resident, Peak uint64 // bytes
}

// A Failure is a process that did not do its part.
type Failure struct {
	Name, Reason string
	Log          string
	Ended        bool   // it is not just slow
	Server       string // as in Spec
}

func (f *Failure) Error() string {
	if f.Log == "" {
		return f.Name + " " + f.Reason
	}
	return fmt.Sprintf("%s %s; the end of its log:\n%s", f.Name, f.Reason, f.Log)
}

// Failure returns a failure of p for the given reason.
func (p *Process) Failure(reason string) *Failure {
	return &Failure{Name: p.Name, Server: p.Server, Reason: reason, Log: p.Log()}
}

// engineDelay bounds the time that an engine takes to tell of a container's end.
const engineDelay = 30 * time.Second

// Died returns the failure of a process that has ended, and nil while it runs.
func (p *Process) Died(when string) error {
	if p.box != nil && p.box.dying() {
		select {
		case <-p.Done():
		case <-time.After(engineDelay):
		}
	}
	select {
	case <-p.Done():
	default:
		return nil
	}
	failure := p.Failure(strings.TrimSpace(cmp.Or(p.Ending(), "exited with status 0") + " " + when))
	failure.Ended = true
	switch {
	case p.box != nil && p.box.engineFault() != "":
		failure.Server = "" // which is not to blame
	case strings.HasPrefix(failure.Reason, killedForMemory):
		failure.Reason = strings.TrimSuffix(failure.Reason, ",") + "; if it needs more, raise memory"
	}
	return failure
}

// Total returns what some processes have used together.
func Total(processes []*Process) (sum Usage) {
	for _, p := range processes {
		u := p.Usage()
		sum.CPU += u.CPU
		sum.Resident += u.Resident
		sum.Peak += u.Peak
	}
	return sum
}

// Logs returns the end of each log that is not empty, as paragraphs to add to a message.
func Logs(processes []*Process) string {
	var all strings.Builder
	for _, p := range processes {
		if log := p.Log(); log != "" {
			all.WriteString("\n\nthe end of the log of " + p.Name + ":\n" + log)
		}
	}
	return all.String()
}
