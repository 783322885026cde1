//go:build ignore

package testing

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"unsafe"
)

// tareCounters total what the process does while a timer runs. They are read before the clocks when
// it starts and after them when it stops, so that no clock sees that. Reading allocates nothing.
type tareCounters struct {
	io, monitor int // /proc/self/io, and the status of the runtime's monitor; negative if not open
	events      []tareEvent
	ownReads    int64 // the system calls with which they have been read
	text        [8 << 10]byte

	begun, total tareUsage
}

// A tareUsage is what the kernel counts for every process.
type tareUsage struct{ reads, writes, faults, switches int64 }

// A tareEvent is one of perf_event_open's, for the whole process.
type tareEvent struct {
	files        []int // one for each of the first threads, which later ones inherit; none if it was refused
	begun, total tareReading
}

// A tareReading is a count, and for how many nanoseconds the event was enabled and was running.
type tareReading [3]uint64

// tareOpenCounters returns nil unless the settings ask for counters. It runs before the package
// under test is initialised, when there are few threads.
func tareOpenCounters(settings tareFields) *tareCounters {
	if !settings.has("counters") {
		return nil
	}
	c := &tareCounters{io: tareOpenPrivate("/proc/self/io"), monitor: -1}
	// The first thread that the runtime starts is its monitor.
	if threads := tareThreads(); len(threads) > 1 {
		c.monitor = tareOpenPrivate("/proc/self/task/" + strconv.Itoa(threads[1]) + "/status")
	}
	for _, word := range settings {
		var kind uint32
		var config uint64
		if _, err := fmt.Sscanf(word, "perf=%d:%d", &kind, &config); err == nil {
			c.events = append(c.events, tareEvent{files: tareOpenEvent(kind, config)})
		}
	}
	return c
}

// tareOpenPrivate opens a file that is not reported as one that the benchmark uses.
func tareOpenPrivate(path string) int {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	tareInherited = append(tareInherited, fd)
	return fd
}

// tareOpenEvent opens an event for every thread, or for none.
func tareOpenEvent(kind uint32, config uint64) []int {
	const (
		withTimes = 1 | 2                      // PERF_FORMAT_TOTAL_TIME_ENABLED and _RUNNING
		flags     = 1<<1 | 1<<5 | 1<<6 | 1<<20 // inherit, exclude_kernel, exclude_hv, exclude_guest
		closeExec = 8                          // PERF_FLAG_FD_CLOEXEC
		none      = ^uintptr(0)                // for a processor, and for a group
		attempts  = 20
	)
	attributes := struct {
		kind, size                            uint32
		config, _, _, readFormat, flags, _, _ uint64
	}{kind: kind, size: 64, config: config, readFormat: withTimes, flags: flags}
	for i := 0; i < attempts; i++ {
		var files []int
		threads := tareThreads()
		for _, thread := range threads {
			fd, _, errno := syscall.RawSyscall6(syscall.SYS_PERF_EVENT_OPEN, uintptr(unsafe.Pointer(&attributes)), uintptr(thread), none, none, closeExec, 0)
			if errno == 0 {
				files = append(files, int(fd))
			}
		}
		// A thread that started meanwhile may have inherited the event, or may not.
		if len(files) == len(threads) && slices.Equal(threads, tareThreads()) {
			return files
		}
		for _, fd := range files {
			syscall.Close(fd)
		}
	}
	return nil
}

func (c *tareCounters) start() {
	c.begun = c.usage()
	for i := range c.events {
		c.events[i].begun = c.read(&c.events[i])
	}
}

func (c *tareCounters) stop(t *tareTimer) {
	for i := range c.events {
		e := &c.events[i]
		for k, now := range c.read(e) {
			e.total[k] += now - e.begun[k]
		}
	}
	if t.thread != nil {
		c.ownReads += 2 // of its time in the queue, at the start and at the stop
	}
	now := c.usage()
	c.total.reads += now.reads - c.begun.reads
	c.total.writes += now.writes - c.begun.writes
	c.total.faults += now.faults - c.begun.faults
	c.total.switches += now.switches - c.begun.switches
}

func (c *tareCounters) reset() {
	c.total = tareUsage{}
	for i := range c.events {
		c.events[i].total = tareReading{}
	}
}

// usage returns the counts so far, less the hook's reads and the switches of the runtime's monitor,
// which wakes by the clock. Like /proc/self/io, they include the programs that were waited for.
func (c *tareCounters) usage() (u tareUsage) {
	// A read is counted once it has returned, so the file does not show its own.
	earlier := c.ownReads
	io := c.load(c.io)
	u.reads, u.writes = tareNumberAfter(io, "syscr:")-earlier, tareNumberAfter(io, "syscw:")
	u.switches = -tareNumberAfter(c.load(c.monitor), "\nvoluntary_ctxt_switches:")
	for _, who := range [...]int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		syscall.Getrusage(who, &usage)
		u.faults += int64(usage.Minflt) + int64(usage.Majflt)
		u.switches += int64(usage.Nvcsw)
	}
	return u
}

// load returns the text of an open file, until the next call. Raw calls do not wake the runtime's monitor.
func (c *tareCounters) load(fd int) []byte {
	if fd < 0 {
		return nil
	}
	c.ownReads++
	size, _, errno := syscall.RawSyscall6(syscall.SYS_PREAD64, uintptr(fd), uintptr(unsafe.Pointer(&c.text)), uintptr(len(c.text)), 0, 0, 0)
	if errno != 0 {
		return nil
	}
	return c.text[:size]
}

func (c *tareCounters) read(e *tareEvent) (sum tareReading) {
	for _, fd := range e.files {
		var one tareReading
		c.ownReads++
		syscall.RawSyscall(syscall.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(&one)), unsafe.Sizeof(one))
		for k := range sum {
			sum[k] += one[k]
		}
	}
	return sum
}

// tareNumberAfter returns the number that follows a key in some text, or zero.
func tareNumberAfter(text []byte, key string) (number int64) {
	_, rest, _ := bytes.Cut(text, unsafe.Slice(unsafe.StringData(key), len(key)))
	for _, digit := range bytes.TrimLeft(rest, " \t") {
		if digit < '0' || digit > '9' {
			break
		}
		number = 10*number + int64(digit-'0')
	}
	return number
}

// report adds the totals to the fields of an event.
func (c *tareCounters) report(add func(format string, value any)) {
	// A sandbox may have the file, and keep it at zero.
	add("counts-io=%t", tareNumberAfter(c.load(c.io), "syscr:") > 0)
	add("reads=%d", c.total.reads)
	add("writes=%d", c.total.writes)
	add("faults=%d", c.total.faults)
	add("switches=%d", c.total.switches)
	add("threads=%d", len(tareThreads()))
	for _, e := range c.events {
		add("perf=%q", fmt.Sprint(e.total[0], e.total[1], e.total[2]))
	}
}
