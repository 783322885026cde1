// Package host describes the machine, and reaches the parts of its scheduler
// that sharing a core needs.
package host

import (
	"io"
	"io/fs"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
)

// Describe returns the facts that a saved run records. It reads Linux's files
// beneath root, waits for nothing, and leaves out what it cannot find.
func Describe(root fs.FS) result.Machine {
	scaling := Frequency(root)
	m := result.Machine{
		OS:        runtime.GOOS,
		Arch:      runtime.GOARCH,
		Kernel:    read(root, "proc/sys/kernel/osrelease"),
		CPU:       field(head(root, "proc/cpuinfo"), "model name"),
		Cores:     runtime.NumCPU(),
		EmptyLoop: emptyLoop(),

		Governor: strings.Join(scaling.Governors, ", "),
		Pinned:   scaling.Pinned,
		Turbo:    Turbo(root),
		SMT:      SMT(root),
		ASLR:     ASLR(root),
		Power:    Power(root),
		Running:  strings.Join(running(root, os.Getpid()), ", "),
	}
	m.Celsius, _ = Temperature(root)
	m.Throttles, _ = Throttles(root)
	m.Hypervisor, _ = Hypervisor(root)
	m.Quota, _ = Quota(root)
	_, m.SwapUsed, _ = Swap(root)
	if t, ok := Time(root); ok {
		m.Steal = t.Steal()
	}
	load, _, _ := strings.Cut(read(root, "proc/loadavg"), " ")
	m.Load, _ = finite(load)
	return m
}

// FreeMemory returns how many more bytes this process's children can use, by
// the machine's count and within the limit of its cgroup. Where neither is
// known it returns the largest number.
func FreeMemory(root fs.FS) uint64 {
	free, ok := memoryField(read(root, "proc/meminfo"), "MemAvailable")
	if !ok {
		free = math.MaxUint64
	}
	for _, dir := range cgroups(root, "memory") {
		for _, file := range []string{"memory.max", "memory.limit_in_bytes"} {
			if limit, err := strconv.ParseUint(read(root, dir+"/"+file), 10, 64); err == nil {
				free = min(free, limit)
			}
		}
	}
	return free
}

func read(root fs.FS, name string) string {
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

func number(root fs.FS, name string) (float64, bool) { return finite(read(root, name)) }

func finite(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, false
	}
	return x, true
}

// memoryField returns the bytes on a line of /proc/meminfo.
func memoryField(text, key string) (uint64, bool) {
	kilobytes, err := strconv.ParseUint(strings.TrimSuffix(field(text, key), " kB"), 10, 64)
	return kilobytes << 10, err == nil
}

// field returns the value on the first "key: value" line of text.
func field(text, key string) string {
	for line := range strings.Lines(text) {
		if k, value, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(k) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// emptyLoop returns the least time, in seconds, that a turn of an empty loop takes.
func emptyLoop() float64 {
	const turns = 1 << 20
	least := math.Inf(1)
	for range 8 {
		start := time.Now()
		for range turns {
		}
		least = min(least, time.Since(start).Seconds()/turns)
	}
	return least
}
