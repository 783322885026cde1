package host

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/sys/procfs"
)

const cpuDir = "sys/devices/system/cpu"

// The states of a switch. Where it is unknown, the state is empty.
const (
	On  = "on"
	Off = "off"
)

func state(on bool) string {
	if on {
		return On
	}
	return Off
}

// ParseCores returns, in order, the cores in a list such as 0-3,8.
func ParseCores(list string) ([]int, error) {
	const most = 8192 // the kernel's own limit
	if list == "" {
		return nil, nil
	}
	var named [most]bool
	for item := range strings.SplitSeq(list, ",") {
		from, to, ranged := strings.Cut(item, "-")
		if !ranged {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 16)
		last, errLast := strconv.ParseUint(to, 10, 16)
		if errFirst != nil || errLast != nil || first > last || last >= most || len(list) > 4096 {
			return nil, fmt.Errorf("%.40q is not a list of cores such as 2-3,6", list)
		}
		for core := first; core <= last; core++ {
			named[core] = true
		}
	}
	var cores []int
	for core, in := range named {
		if in {
			cores = append(cores, core)
		}
	}
	return cores, nil
}

// Policies returns the folder of each group of cores that share a frequency.
// It leaves out those whose cores are all offline, which cannot be read.
func Policies(root fs.FS) []string {
	policies, _ := fs.Glob(root, cpuDir+"/cpufreq/policy[0-9]*")
	if len(policies) == 0 {
		policies, _ = fs.Glob(root, cpuDir+"/cpu[0-9]*/cpufreq")
	}
	return slices.DeleteFunc(policies, func(p string) bool { return procfs.Read(root, p+"/scaling_max_freq") == "" })
}

// Scaling is how the frequency is chosen.
type Scaling struct {
	Governors []string // those in use, in order; none if unknown
	Pinned    bool     // no core has a range to move in

	// Preference is the hint to a processor that picks its own frequency, if there is one.
	Preference string
}

// Frequency describes the scaling of all cores.
func Frequency(root fs.FS) Scaling {
	policies := Policies(root)
	s := Scaling{Pinned: len(policies) > 0}
	for _, p := range policies {
		if governor := procfs.Read(root, p+"/scaling_governor"); governor != "" {
			s.Governors = append(s.Governors, governor)
		}
		s.Pinned = s.Pinned && procfs.Read(root, p+"/scaling_min_freq") == procfs.Read(root, p+"/scaling_max_freq")
		s.Preference = cmp.Or(s.Preference, procfs.Read(root, p+"/energy_performance_preference"))
	}
	slices.Sort(s.Governors)
	s.Governors = slices.Compact(s.Governors)
	return s
}

// A Switch is a file, and the value in it that means off.
type Switch struct{ File, Off string }

// TurboSwitches returns those that allow frequencies above the base: Intel's
// own, or else the one for all cores followed by those of each policy.
func TurboSwitches(root fs.FS) []Switch {
	if intel := cpuDir + "/intel_pstate/no_turbo"; procfs.Read(root, intel) != "" {
		return []Switch{{intel, "1"}}
	}
	var switches []Switch
	for _, dir := range append([]string{cpuDir + "/cpufreq"}, Policies(root)...) {
		if procfs.Read(root, dir+"/boost") != "" {
			switches = append(switches, Switch{dir + "/boost", "0"})
		}
	}
	return switches
}

// Turbo returns whether any core may run above its base frequency.
func Turbo(root fs.FS) string {
	switches := TurboSwitches(root)
	if len(switches) == 0 {
		return ""
	}
	return state(slices.ContainsFunc(switches, func(s Switch) bool { return procfs.Read(root, s.File) != s.Off }))
}

// SMT returns whether any physical core runs more than one thread, as far as
// the kernel can see.
func SMT(root fs.FS) string {
	if active := procfs.Read(root, cpuDir+"/smt/active"); active == "0" || active == "1" {
		return state(active == "1")
	}
	found := ""
	files, _ := fs.Glob(root, cpuDir+"/cpu[0-9]*/topology/thread_siblings_list")
	for _, file := range files {
		switch siblings, _ := ParseCores(procfs.Read(root, file)); {
		case len(siblings) > 1:
			return On
		case len(siblings) == 1:
			found = Off
		}
	}
	return found
}

// Physical returns one of the given cores for each physical core among them.
func Physical(root fs.FS, cores []int) []int {
	var distinct, taken []int
	for _, core := range cores {
		if !slices.Contains(taken, core) {
			siblings, _ := ParseCores(procfs.Read(root, fmt.Sprintf("%s/cpu%d/topology/thread_siblings_list", cpuDir, core)))
			distinct, taken = append(distinct, core), append(taken, siblings...)
		}
	}
	return distinct
}

// alikeCapacity is the least part of the greatest capacity that a core of the same kind has.
// Such cores differ by a few percent in their highest frequency.
const alikeCapacity = 0.9

// Fastest returns those of the given cores that are of the fastest kind among them.
func Fastest(root fs.FS, cores []int) []int {
	// Intel's hybrid processors give every core the same capacity, unless SMT is off.
	performance, _ := ParseCores(procfs.Read(root, "sys/devices/cpu_core/cpus"))
	fast := slices.DeleteFunc(slices.Clone(cores), func(core int) bool { return !slices.Contains(performance, core) })
	if len(fast) > 0 {
		return fast
	}
	capacity := func(core int) float64 {
		n, _ := number(root, fmt.Sprintf("%s/cpu%d/cpu_capacity", cpuDir, core))
		return float64(n)
	}
	var greatest float64
	for _, core := range cores {
		greatest = max(greatest, capacity(core))
	}
	return slices.DeleteFunc(slices.Clone(cores), func(core int) bool { return capacity(core) < alikeCapacity*greatest })
}

// ASLR returns whether new processes get random addresses.
func ASLR(root fs.FS) string {
	const noRandomize = 0x40000 // as set by setarch -R
	if personality, _ := strconv.ParseUint(procfs.Read(root, "proc/self/personality"), 16, 64); personality&noRandomize != 0 {
		return Off
	}
	level, ok := number(root, "proc/sys/kernel/randomize_va_space")
	if !ok {
		return ""
	}
	return state(level != 0)
}
