package host

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/proc"
)

// CPUTime is how all cores together have spent their time since boot.
type CPUTime struct {
	Busy   time.Duration
	Stolen time.Duration // a virtual core had work, and its host ran something else
}

// Time returns the machine's CPU time.
func Time(root fs.FS) (t CPUTime, ok bool) {
	line, _, _ := strings.Cut(head(root, "proc/stat"), "\n")
	return parseTime(line, "cpu")
}

// parseTime reads a line of proc/stat, if it has the given label.
func parseTime(line, label string) (t CPUTime, ok bool) {
	fields := strings.Fields(line)
	if len(fields) < 9 || fields[0] != label {
		return t, false
	}
	for i, name := range []string{"user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"} {
		ticks, err := strconv.ParseInt(fields[1+i], 10, 64)
		switch {
		case err != nil:
			return CPUTime{}, false
		case name == "steal":
			t.Stolen = time.Duration(ticks) * proc.Tick
		case name != "idle" && name != "iowait":
			t.Busy += time.Duration(ticks) * proc.Tick
		}
	}
	return t, true
}

// Stolen returns how long, since boot, a virtual machine's host has kept one core
// waiting. It is zero where that is unknown.
func Stolen(root fs.FS, core int) time.Duration {
	for line := range strings.Lines(read(root, "proc/stat")) {
		if t, ok := parseTime(line, "cpu"+strconv.Itoa(core)); ok {
			return t.Stolen
		}
	}
	return 0
}

// Since returns the time spent since earlier.
func (t CPUTime) Since(earlier CPUTime) CPUTime {
	return CPUTime{max(t.Busy-earlier.Busy, 0), max(t.Stolen-earlier.Stolen, 0)}
}

// Steal returns the part of the time that the cores wanted and did not get.
func (t CPUTime) Steal() float64 { return float64(t.Stolen) / float64(max(t.Busy+t.Stolen, 1)) }

// Swap returns the bytes of swap space that exist, and that are in use.
func Swap(root fs.FS) (total, used uint64, ok bool) {
	info := read(root, "proc/meminfo")
	total, knownTotal := memoryField(info, "SwapTotal")
	free, knownFree := memoryField(info, "SwapFree")
	return total, total - min(free, total), knownTotal && knownFree
}

// Swapped returns how many pages have moved to or from swap since boot.
func Swapped(root fs.FS) (pages uint64, ok bool) {
	for line := range strings.Lines(read(root, "proc/vmstat")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if n, err := strconv.ParseUint(value, 10, 64); err == nil && (name == "pswpin" || name == "pswpout") {
			pages, ok = pages+n, true
		}
	}
	return pages, ok
}

// running returns the names of a few other processes that want a core just now.
func running(root fs.FS, self int) []string {
	var names []string
	for _, p := range proc.All(root) {
		if p.Running && p.PID != self && !slices.Contains(names, p.Name) && len(names) < 5 {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	return names
}
