package proc

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
)

// Tick is the unit of the times in Linux's /proc.
const Tick = 10 * time.Millisecond

// A Process is what the system tells of one.
type Process struct {
	PID, Parent int
	Name        string

	// Started tells it from any other that has had its id. The unit is the system's.
	Started int64

	// These are known only on Linux.
	Running  bool          // its first thread is on a core, or waiting for one
	CPU      time.Duration // of all its threads
	ChildCPU time.Duration // of the children that it has waited for
}

// A Usage is what some processes that have ended took.
type Usage struct {
	User, System time.Duration
	Peak         uint64 // the most resident bytes of any one
}

// Ancestors returns the parent of this process, that one's parent and so on,
// as far as they can be found.
func Ancestors() []Process {
	var line []Process
	for pid := os.Getppid(); pid > 0 && len(line) < 256; {
		p, ok := Find(pid)
		if !ok {
			break
		}
		line, pid = append(line, p), p.Parent
	}
	return line
}

// All returns the processes in the proc folder of root.
func All(root fs.FS) []Process {
	entries, _ := fs.ReadDir(root, "proc")
	var all []Process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := readStat(root, pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

func readStat(root fs.FS, pid int) (Process, bool) {
	// The line is "pid (name) state parent ...", and a name may hold anything.
	data, _ := fs.ReadFile(root, "proc/"+strconv.Itoa(pid)+"/stat")
	_, line, _ := strings.Cut(string(data), "(")
	end := strings.LastIndexByte(line, ')')
	fields := strings.Fields(line[end+1:])
	if end < 0 || len(fields) < 20 {
		return Process{}, false
	}
	// Fields are numbered as in proc(5).
	field := func(number int) int64 {
		n, _ := strconv.ParseInt(fields[number-3], 10, 64)
		return n
	}
	return Process{
		PID: pid, Parent: int(field(4)), Name: line[:end], Started: field(22),
		Running: fields[0] == "R", CPU: time.Duration(field(14)+field(15)) * Tick, ChildCPU: time.Duration(field(16)+field(17)) * Tick,
	}, true
}
