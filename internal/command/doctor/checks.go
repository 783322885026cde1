package doctor

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/host"
	"github.com/tare/tare/internal/sys/procfs"
	"github.com/tare/tare/internal/text/phrase"
)

// A Status is the doctor's opinion of one thing.
type Status string

// The statuses.
const (
	Fine    Status = "fine"
	Warning Status = "warning"
	Unknown Status = "unknown"
)

// A Check is one thing that can disturb a benchmark.
type Check struct {
	Name              string `json:"name"`
	Status            Status `json:"status"`
	result.Diagnostic        // with a remedy only for a warning
}

func fine(format string, args ...any) Check {
	return Check{Status: Fine, Diagnostic: result.Diagnostic{Message: fmt.Sprintf(format, args...)}}
}

func warning(finding, remedy string) Check {
	return Check{Status: Warning, Diagnostic: result.Diagnostic{Message: finding, Remedy: remedy}}
}

func unknown(why string) Check {
	if runtime.GOOS != "linux" {
		why = "tare reads this only on Linux"
	}
	return Check{Status: Unknown, Diagnostic: result.Diagnostic{Message: why}}
}

func (c Check) named(name, code string) Check {
	c.Name, c.Code = name, code
	return c
}

// An exam is all that the checks go on.
type exam struct {
	root      fs.FS
	cores     int
	maxProcs  int  // from the environment, or zero
	abandoned bool // a crashed tare lock left its settings

	// Tare was idle between start and rested, and then busy until end.
	start, rested, end moment
}

func (e exam) checks() []Check {
	checks := []Check{
		e.governor().named("governor", "governor"),
		e.turbo().named("turbo", "turbo"),
		e.smt().named("smt", "smt"),
		e.aslr().named("aslr", "aslr"),
		e.power().named("power", "power"),
		e.temperature().named("temperature", "temperature"),
		e.throttling().named("throttling", "throttling"),
		e.virtual().named("virtual machine", "virtual-machine"),
		e.steal().named("steal time", "steal-time"),
		e.quota().named("cpu quota", "cpu-quota"),
		e.swap().named("swap", "swap"),
		e.busy().named("busy processes", "busy-processes"),
	}
	if e.abandoned {
		left := warning("a tare lock that crashed left its settings in force", "run sudo tare lock -restore")
		checks = append(checks, left.named("settings", "abandoned-settings"))
	}
	return checks
}

func (e exam) governor() Check {
	s := host.Frequency(e.root)
	name := strings.Join(s.Governors, " and ")
	if s.Preference != "" {
		name += " (" + s.Preference + ")"
	}
	switch {
	case s.Pinned:
		return fine("the frequency is pinned")
	case len(s.Governors) == 0:
		return unknown("no cpufreq driver shows the frequency")
	case slices.Equal(s.Governors, []string{"performance"}):
		return fine("performance")
	}
	return warning(name+": the frequency follows the load", "run benchmarks under tare lock, as root or with its daemon, which pins it")
}

func (e exam) turbo() Check {
	switch host.Turbo(e.root) {
	case host.On:
		return warning("on: speed depends on heat and on the other cores", "run benchmarks under tare lock -no-turbo")
	case host.Off:
		return fine("off")
	}
	return unknown("no driver shows a switch for it")
}

func (e exam) smt() Check {
	hypervisor, _ := host.Hypervisor(e.root)
	switch state := host.SMT(e.root); {
	case state == host.On:
		return warning("on: a thread is slower while its sibling works",
			"run benchmarks under tare lock -no-smt, or keep the machine idle")
	case state == "":
		return unknown("the cores' siblings cannot be read")
	case hypervisor != "":
		return unknown("off in this guest, which cannot see its host's cores")
	}
	return fine("off")
}

func (e exam) aslr() Check {
	switch host.ASLR(e.root) {
	case host.On:
		return fine("on: tare ab averages it out over fresh processes")
	case host.Off:
		return fine("off")
	}
	return unknown("randomize_va_space cannot be read")
}

func (e exam) power() Check {
	switch host.Power(e.root) {
	case host.Battery:
		return warning("on battery: the firmware may hold the speed down", "plug the machine in")
	case host.Mains:
		return fine("mains")
	}
	return unknown("no power supply tells its state")
}

func (e exam) temperature() Check {
	const hot = 85 // most processors slow down at 90 to 105
	switch celsius, ok := host.Temperature(e.root); {
	case !ok:
		return unknown("the processor shows no sensor")
	case celsius >= hot:
		return warning(fmt.Sprintf("%.0f°C: near where processors slow down", celsius),
			"let it cool, or run benchmarks under tare lock -no-turbo -governor 50%")
	default:
		return fine("%.0f°C", celsius)
	}
}

func (e exam) throttling() Check {
	const remedy = "improve the cooling, or run benchmarks under tare lock -no-turbo -governor 50%"
	switch {
	case !e.start.throttlesKnown || !e.end.throttlesKnown:
		return unknown("the processor keeps no count of it")
	case e.end.throttles > e.start.throttles:
		return warning("heat slowed the processor just now", remedy)
	case e.end.throttles > 0:
		return warning(fmt.Sprintf("none just now, but the count since boot is %d", e.end.throttles), remedy)
	}
	return fine("none since boot")
}

func (e exam) virtual() Check {
	name, known := host.Hypervisor(e.root)
	switch {
	case !known:
		return unknown("neither the processor nor the firmware says")
	case name == "":
		return fine("no")
	case name != "unnamed":
		name = "yes, " + name
	default:
		name = "yes"
	}
	return warning(name+": other guests change its speed", "compare only within one run of tare ab, never with times from an earlier run")
}

func (e exam) quota() Check {
	quota, known := host.Quota(e.root)
	switch {
	case !known:
		return unknown("the cgroup's limit cannot be read")
	case quota == 0:
		return fine("none")
	}
	procs, note := e.maxProcs, ""
	if procs <= 0 {
		// Since Go 1.25 the default is the quota, rounded up to at least two.
		procs = min(e.cores, max(int(math.Ceil(quota)), 2))
		if procs != e.cores {
			note = fmt.Sprintf(" (%d before Go 1.25)", e.cores)
		}
	}
	finding := fmt.Sprintf("%.3g cores, and GOMAXPROCS is %d%s", quota, procs, note)
	if quota >= float64(min(procs, e.cores)) && note == "" {
		return fine("%s", finding)
	}
	remedy := "raise the quota, or replace it with a cpuset"
	if quota >= 1 {
		remedy = fmt.Sprintf("set GOMAXPROCS=%d, or %s", int(quota), remedy)
	}
	return warning(finding+": going over pauses all threads", remedy)
}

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
