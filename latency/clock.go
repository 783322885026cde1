package latency

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"
)

// A clock is the processor's counter or the system's monotonic clock.
type clock struct {
	counter bool
	system  monotonic
	nanos   float64 // in a tick
	origin  int64   // a reading from before any that is handed out

	overhead, resolution float64 // in ticks
}

func (c *clock) read() int64 {
	if c.counter {
		return readCounter()
	}
	return c.system.read()
}

// duration converts ticks, which must not be negative, to the nearest nanosecond.
func (c *clock) duration(ticks int64) time.Duration {
	return time.Duration(float64(ticks)*c.nanos + 0.5)
}

// instant converts a reading to a value of Now.
func (c *clock) instant(reading int64) time.Duration { return c.duration(reading - c.origin) }

// warning explains why laps are too short for the clock, or is empty.
func (c *clock) warning(laps *Distribution) string {
	median := laps.Quantile(0.5)
	if laps.Count() == 0 || float64(median) >= 4*max(c.overhead, c.resolution)*c.nanos {
		return ""
	}
	return fmt.Sprintf("the median lap of %v is too short to mean much: it includes about %.0fns for reading a clock that moves in steps of %.0fns; do several operations in each lap",
		median, c.overhead*c.nanos, max(c.resolution*c.nanos, 1))
}

// clocks is set once, on first use. It is not a sync.OnceValue, since making
// one would run at import.
var clocks struct {
	once          sync.Once
	standard, tsc *clock
}

func chooseClocks() {
	clocks.standard, clocks.tsc = newClocks(counterIsInvariant(), counterIsTrusted())
}

func standardClock() *clock {
	clocks.once.Do(chooseClocks)
	return clocks.standard
}

func tscClock() *clock {
	clocks.once.Do(chooseClocks)
	return clocks.tsc
}

// newClocks returns the default clock, and that of the TSC variants, which use
// a sound counter even if the system prefers another source.
func newClocks(invariant, trusted bool) (standard, tsc *clock) {
	system := new(clock)
	system.system, system.nanos = newMonotonic()
	standard, tsc = system, system
	if invariant {
		reference := func() float64 { return float64(system.read()) * system.nanos }
		if nanos, ok := calibrate(readCounter, reference, func() { time.Sleep(2 * time.Millisecond) }); ok {
			tsc = &clock{counter: true, nanos: nanos}
		}
	}
	tsc.survey()
	if trusted {
		standard = tsc
	} else if standard != tsc {
		standard.survey()
	}
	return standard, tsc
}

// counterIsTrusted reports whether the system keeps its own time by the counter.
// Linux gives it up if it finds that cores disagree. macOS and Windows do not
// say, but keep an invariant counter in step.
func counterIsTrusted() bool {
	if runtime.GOOS == "linux" {
		source, err := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
		return err == nil && strings.TrimSpace(string(source)) == counterSource
	}
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows"
}

// Now returns the time since an arbitrary moment in this process.
func Now() time.Duration {
	c := standardClock()
	return c.instant(c.read())
}

// Since returns the time since start, a value of [Now].
func Since(start time.Duration) time.Duration { return Now() - start }

// Overhead returns about how long one reading of the clock takes. Every lap
// includes that much.
func Overhead() time.Duration {
	c := standardClock()
	return time.Duration(c.overhead*c.nanos + 0.5)
}

// NowPrecision returns the resolution of the clock in nanoseconds: the step by
// which it was seen to move, and at least 1.
func NowPrecision() float64 {
	c := standardClock()
	return max(c.resolution*c.nanos, 1)
}

// A Count is a number of ticks of the processor's counter, or of the monotonic
// clock where [TSCSupported] is false. Ticks come at a constant rate, so they
// are not cycles of the core.
type Count int64

// ApproxDuration converts the count to time.
func (count Count) ApproxDuration() time.Duration {
	if count < 0 {
		return -tscClock().duration(int64(-count))
	}
	return tscClock().duration(int64(count))
}

// TSC reads the processor's counter once all earlier instructions have finished.
func TSC() Count { return Count(tscClock().read()) }

// TSCSince returns the ticks since start, a value of [TSC].
func TSCSince(start Count) Count { return TSC() - start }

// TSCSupported reports whether the processor has a counter of constant rate
// that agrees with the monotonic clock.
func TSCSupported() bool { return tscClock().counter }

// TSCOverhead returns about how many ticks one reading of the counter takes.
func TSCOverhead() Count { return Count(tscClock().overhead + 0.5) }

// RDTSC reads the counter of amd64 or arm64 with no fence and no check, and
// gives 0 on other processors. To time code, use [TSC].
func RDTSC() uint64 { return uint64(readCounterUnordered()) }

// RDTSCP is like [RDTSC], but waits for earlier instructions to finish.
func RDTSCP() uint64 { return uint64(readCounter()) }
