package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/tare/tare/internal/sys/host"
	"github.com/tare/tare/internal/sys/procfs"
	"github.com/tare/tare/internal/text/phrase"
)

const (
	// leastWanted keeps a few ticks of steal in a short, idle look from passing for a share.
	leastWanted = 2 * time.Second
	// mostSteal is the share of the time that a host may take without a warning.
	mostSteal = 0.01
)

func (e exam) steal() Check {
	if !e.start.timeKnown || !e.end.timeKnown {
		return unknown("/proc/stat cannot be read")
	}
	// A host can only steal from a core that has work.
	spent, when := e.end.time.Since(e.start.time), "just now"
	if spent.Busy+spent.Stolen < leastWanted {
		spent, when = e.end.time, "since boot"
	}
	finding := fmt.Sprintf("%.1f%% of the time wanted %s", 100*spent.Steal(), when)
	switch hypervisor, known := host.Hypervisor(e.root); {
	case spent.Steal() >= mostSteal:
		return warning(finding+" went to the host", "move to an instance with dedicated cores")
	case e.end.time.Stolen > 0:
		return fine("%s", finding)
	case hypervisor != "" || !known:
		return unknown("none is counted, but not every host reports it")
	}
	return fine("none")
}

func (e exam) swap() Check {
	total, used, known := procfs.Swap(e.root)
	switch {
	case !known:
		return unknown("/proc/meminfo cannot be read")
	case total == 0:
		return fine("none")
	case !e.start.swappedKnown || !e.end.swappedKnown:
		return unknown(fmt.Sprintf("%d MiB in use, and /proc/vmstat cannot be read", used>>20))
	case e.end.swapped > e.start.swapped:
		pages := phrase.Count(int(e.end.swapped-e.start.swapped), "page")
		return warning(fmt.Sprintf("%d MiB in use, and %s moved just now", used>>20, pages),
			"close programs to free memory, or run swapoff -a")
	}
	return fine("%d MiB in use, and idle", used>>20)
}

// In cores: the work that is worth a warning, and a program's that is worth its name.
const leastBusy, leastNamed = 0.25, 0.05

func (e exam) busy() Check {
	if !e.start.timeKnown || !e.rested.timeKnown {
		return unknown("/proc/stat cannot be read")
	}
	type identity struct {
		pid     int
		started int64
	}
	before := make(map[identity]time.Duration)
	for _, p := range e.start.processes {
		before[identity{p.PID, p.Started}] = p.CPU
	}
	elapsed := e.rested.at.Sub(e.start.at).Seconds()
	total := e.rested.time.Since(e.start.time).Busy.Seconds() / elapsed
	byName := make(map[string]float64)
	for _, p := range e.rested.processes {
		cores := (p.CPU - before[identity{p.PID, p.Started}]).Seconds() / elapsed
		if p.PID == os.Getpid() {
			total -= cores
		} else {
			byName[p.Name] += cores
		}
	}
	if total < leastBusy {
		return fine("%.2f cores in use", max(total, 0))
	}

	var named []string
	busiestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(byName[b], byName[a]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(byName), busiestFirst) {
		if byName[name] >= leastNamed {
			named = append(named, fmt.Sprintf("%s %.0f%%", name, 100*byName[name]))
		}
	}
	who := cmp.Or(phrase.Some(named), "processes too brief, too small or too hidden to name")
	return warning(fmt.Sprintf("%.1f cores in use: %s", total, who),
		"stop them, or start them under tare lock -shared so that benchmarks wait for them")
}
