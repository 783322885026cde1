// Package procfs reads Linux's /proc, beneath a root that a test can fake. What is missing or
// malformed is unknown and never an error, so on other systems everything is unknown.
package procfs

import (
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
