package counters

import (
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/tare/tare/internal/sys/procfs"
)

// A Program counts one run of a program, with all that it starts. This process
// must run nothing else meanwhile. A nil Program counts nothing.
type Program struct {
	files  []int // by event; negative if it was refused
	before Totals
}

// Watch begins to count. The calling goroutine must go on to start the program, and then call Started.
func (s *Set) Watch() *Program {
	if s == nil {
		return nil
	}
	p := &Program{before: children()}
	runtime.LockOSThread() // a child inherits the events of the thread that starts it
	for _, e := range s.Events {
		fd, _ := open(e)
		p.files = append(p.files, fd)
	}
	return p
}

// Started lets the goroutine leave its thread.
func (p *Program) Started() {
	if p != nil {
		runtime.UnlockOSThread()
	}
}

// Finish returns the totals, once the program's processes have been waited for.
func (p *Program) Finish() Totals {
	if p == nil {
		return Totals{}
	}
	t := children()
	t.Reads -= p.before.Reads
	t.Writes -= p.before.Writes
	t.Faults -= p.before.Faults
	t.Switches -= p.before.Switches
	t.Events = make([]Reading, len(p.files))
	for i, fd := range p.files {
		if fd >= 0 {
			t.Events[i] = read(fd)
			unix.Close(fd)
		}
	}
	return t
}

// children returns the totals of the processes that this one has waited for. Its reads are off by a constant.
func children() Totals {
	const attempts = 10
	// Another thread may make a call between the reading of its file and that of the process's.
	t := readChildren()
	for range attempts {
		again := readChildren()
		if again.Reads == t.Reads && again.Writes == t.Writes {
			break
		}
		t = again
	}
	return t
}

func readChildren() Totals {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage)
	t := Totals{Known: true, Faults: float64(usage.Minflt + usage.Majflt), Switches: float64(usage.Nvcsw)}

	// The process's calls are those of its children and of its threads. This thread's come last, since reading adds to them.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	self := unix.Gettid()
	others := slices.DeleteFunc(procfs.Threads(procfs.Root(), unix.Getpid()), func(id int) bool { return id == self })
	for _, thread := range append(others, self) {
		reads, writes := calls(fmt.Sprintf("proc/self/task/%d/io", thread))
		t.Reads, t.Writes = t.Reads-reads, t.Writes-writes
	}
	reads, writes := calls("proc/self/io")
	t.Reads, t.Writes, t.KnowsIO = t.Reads+reads, t.Writes+writes, reads > 0
	return t
}

// calls returns the system calls in a file such as /proc/self/io, or zeros.
func calls(path string) (reads, writes float64) {
	text := procfs.Read(procfs.Root(), path)
	r, _ := procfs.Counter(text, "syscr:")
	w, _ := procfs.Counter(text, "syscw:")
	return float64(r), float64(w)
}
