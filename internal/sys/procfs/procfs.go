// Package procfs reads Linux's /proc, beneath a root that a test can fake. What is missing or
// malformed is unknown and never an error, so on other systems everything is unknown.
package procfs

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of the times in /proc.
const tick = 10 * time.Millisecond

// Root returns this machine's file system.
func Root() fs.FS { return os.DirFS("/") }

// Read returns the text of a file of /proc or /sys, without the space around it.
func Read(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(data))
}

// head reads the start of a file that is slow to read whole on a large machine.
func head(root fs.FS, name string) string {
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 8<<10))
	return string(data)
}

// field returns the value on the first line of text that has the key before the separator.
func field(text, key, separator string) string {
	for line := range strings.Lines(text) {
		name, value, ok := strings.Cut(line, separator)
		if ok && strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Counter returns a number from lines of the form "key number", as in vmstat and a cgroup's files.
func Counter(text, key string) (uint64, bool) {
	n, err := strconv.ParseUint(field(text, key, " "), 10, 64)
	return n, err == nil
}

// size returns bytes from lines of the form "key: number kB", as in meminfo and status.
func size(text, key string) (uint64, bool) {
	kilobytes, err := strconv.ParseUint(strings.TrimSuffix(field(text, key, ":"), " kB"), 10, 64)
	return kilobytes << 10, err == nil
}

// CPUTime is how all cores together have spent their time since boot.
type CPUTime struct {
	Busy   time.Duration
	Stolen time.Duration // a virtual core had work, and its host ran something else
}

// Time returns the machine's CPU time.
func Time(root fs.FS) (t CPUTime, ok bool) { return parseTime(head(root, "proc/stat"), "cpu") }

// Stolen returns how long, since boot, a virtual machine's host has kept one core
// waiting. It is zero where that is unknown.
func Stolen(root fs.FS, core int) time.Duration {
	t, _ := parseTime(Read(root, "proc/stat"), "cpu"+strconv.Itoa(core))
	return t.Stolen
}

// parseTime reads the line of proc/stat that has the given label.
func parseTime(text, label string) (t CPUTime, ok bool) {
	var user, nice, system, idle, iowait, irq, softirq, steal time.Duration // in ticks
	_, err := fmt.Sscan(field(text, label, " "), &user, &nice, &system, &idle, &iowait, &irq, &softirq, &steal)
	if err != nil {
		return CPUTime{}, false
	}
	return CPUTime{Busy: (user + nice + system + irq + softirq) * tick, Stolen: steal * tick}, true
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
