package procfs

import (
	"io/fs"
	"strconv"
	"strings"
	"time"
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
			t.Stolen = time.Duration(ticks) * tick
		case name != "idle" && name != "iowait":
			t.Busy += time.Duration(ticks) * tick
		}
	}
	return t, true
}

// Stolen returns how long, since boot, a virtual machine's host has kept one core
// waiting. It is zero where that is unknown.
func Stolen(root fs.FS, core int) time.Duration {
	for line := range strings.Lines(Read(root, "proc/stat")) {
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
	info := Read(root, "proc/meminfo")
	total, knownTotal := size(info, "SwapTotal")
	free, knownFree := size(info, "SwapFree")
	return total, total - min(free, total), knownTotal && knownFree
}

// Swapped returns how many pages have moved to or from swap since boot.
func Swapped(root fs.FS) (pages uint64, ok bool) {
	counters := Read(root, "proc/vmstat")
	in, knownIn := Counter(counters, "pswpin")
	out, knownOut := Counter(counters, "pswpout")
	return in + out, knownIn || knownOut
}

// AvailableMemory returns how many more bytes can be used without swapping.
func AvailableMemory(root fs.FS) (uint64, bool) {
	return size(Read(root, "proc/meminfo"), "MemAvailable")
}

// CPUInfo returns a fact about the first core, such as its "model name".
func CPUInfo(root fs.FS, key string) string { return field(head(root, "proc/cpuinfo"), key, ":") }
