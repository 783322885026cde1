// Package host describes the machine, and reaches the parts of its scheduler
// that sharing a core needs.
package host

import (
	"io/fs"
	"math"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
)

// Describe returns the facts that a saved run records. It reads Linux's files
// beneath root, and leaves out what it cannot find.
func Describe(root fs.FS) result.Machine {
	return result.Machine{
		OS:        runtime.GOOS,
		Arch:      runtime.GOARCH,
		Kernel:    read(root, "proc/sys/kernel/osrelease"),
		CPU:       field(read(root, "proc/cpuinfo"), "model name"),
		Cores:     runtime.NumCPU(),
		EmptyLoop: emptyLoop(),
	}
}

// FreeMemory returns how many more bytes this process's children can use, by
// the machine's count and within the limit of its cgroup. Where neither is
// known it returns the largest number.
func FreeMemory(root fs.FS) uint64 {
	free := uint64(math.MaxUint64)
	kilobytes := strings.TrimSuffix(field(read(root, "proc/meminfo"), "MemAvailable"), " kB")
	if n, err := strconv.ParseUint(kilobytes, 10, 64); err == nil {
		free = n << 10
	}
	for line := range strings.Lines(read(root, "proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 || parts[1] != "" && parts[1] != "memory" {
			continue
		}
		mount, file := "sys/fs/cgroup", "memory.max"
		if parts[1] == "memory" {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		}
		for group := path.Clean("/" + parts[2]); ; group = path.Dir(group) {
			if limit, err := strconv.ParseUint(read(root, path.Join(mount, group, file)), 10, 64); err == nil {
				free = min(free, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return free
}

func read(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(data))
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
