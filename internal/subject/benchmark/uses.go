package benchmark

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/text/distinct"
)

// Uses gathers what the processes of one package use, on all sides, and finds where they
// would get in each other's way. Under go test only one is alive at a time, so nothing
// stops a benchmark from using a fixed path or port. A name that was picked at random
// differs in each process; one that comes up again is fixed.
//
// Listing runs the sides one after another, so most is known before they first meet.
type Uses struct {
	mu        sync.Mutex
	resources map[string]*resource // by a phrase that names it
	conflicts map[string]string    // by top-level function, or by "" for init and TestMain
}

// A resource is a file or an address.
type resource struct {
	sides     []int
	processes int
	functions []string
	changed   bool // it was written, locked, listened at or connected to
}

// NewUses returns a Uses that has heard nothing.
func NewUses() *Uses {
	return &Uses{resources: make(map[string]*resource), conflicts: make(map[string]string)}
}

// Conflict returns why the sides' processes must not be alive together while they run
// the named benchmark, or nothing.
func (u *Uses) Conflict(name string) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return cmp.Or(u.conflicts[""], u.conflicts[benchname.Function(name)])
}

// processUses follows one process.
type processUses struct {
	all      *Uses
	side     int
	started  time.Time
	dir      string // its working directory
	function string // that it is in, or was in last
	seen     map[string]bool
	wrote    bool // it has changed some resource
}

func newProcessUses(b *Binary) *processUses {
	// The kernel stamps files by a clock that lags by up to a tick.
	const lag = 10 * time.Millisecond
	all := cmp.Or(b.Uses, NewUses())
	return &processUses{all: all, side: b.Side, started: time.Now().Add(-lag), dir: b.Dir, seen: make(map[string]bool)}
}

// firstEphemeral is the lowest port that a system gives to whoever asks for any.
const firstEphemeral = 32768

// add takes in an event of gocmd's hook/uses.go.
func (p *processUses) add(kind, name string) {
	switch kind {
	case "folder":
		p.dir = name
	case "temporary":
		p.wrote = true
	case "read", "write":
		p.file(name, kind == "write")
	case "socket":
		if strings.HasPrefix(name, "@") && name != "@" {
			p.use("the socket "+name, true, bySides)
		} else if name != "" && name != "@" {
			p.file(name, true)
		}
	case "port":
		if port, _ := strconv.Atoi(name); port != 0 {
			p.use("port "+name, true, func(r *resource) bool { return fixedPort(port, r.processes) })
		}
	case "program":
		p.unseen("it starts " + filepath.Base(name) + ", which might use the same files or ports on each side")
	case "disk":
		if !p.wrote {
			p.unseen("it writes files, and tare cannot see which")
		}
	}
}

func bySides(r *resource) bool { return len(r.sides) > 1 }

// fixedPort reports whether a port that so many processes used was not picked at
// random. One side may get a port every time while the other fails to in silence, so sides
// say nothing. Among dozens of processes, two are often given the same one by chance.
func fixedPort(port, processes int) bool {
	return processes > 2 || processes == 2 && port < firstEphemeral
}

// file takes in a file that was opened. One that was only read may still be this run's
// work, if it was renamed into place, or written before the hook began to listen.
func (p *processUses) file(name string, write bool) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.dir, name)
	}
	name = filepath.Clean(name)
	if kernelFile(name) {
		return
	}
	if info, err := os.Stat(name); !write && err == nil {
		write = info.ModTime().After(p.started)
	}
	p.use("the file "+name, write, bySides)
}

// kernelFile reports whether a path is the kernel's, and so holds no side's data.
func kernelFile(path string) bool {
	beneath := func(dir string) bool { return strings.HasPrefix(path, dir) }
	return slices.ContainsFunc([]string{"/proc/", "/sys/", "/dev/"}, beneath) && !beneath("/dev/shm/")
}

func (p *processUses) use(what string, changed bool, fixed func(*resource) bool) {
	u := p.all
	u.mu.Lock()
	defer u.mu.Unlock()
	r := u.resources[what]
	if r == nil {
		r = new(resource)
		u.resources[what] = r
	}
	// What stays open is reported at every event, and belongs to whoever opened it.
	if !p.seen[what] {
		p.seen[what] = true
		r.processes++
		r.sides = distinct.Append(r.sides, p.side)
		r.functions = distinct.Append(r.functions, p.function)
	}
	r.changed = r.changed || changed
	p.wrote = p.wrote || changed
	if r.changed && fixed(r) {
		for _, function := range r.functions {
			u.conflict(function, "the sides use "+what+", and only one can at a time")
		}
	}
}

// unseen takes in a use that cannot be followed, and so might be of anything.
func (p *processUses) unseen(why string) {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	p.all.conflict(p.function, why)
}

// conflict keeps the first reason for each function.
func (u *Uses) conflict(function, why string) {
	u.conflicts[function] = cmp.Or(u.conflicts[function], why)
}
