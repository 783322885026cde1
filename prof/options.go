package prof

// DefaultMemProfileRate is the mean number of bytes allocated between the samples
// of a memory profile.
const DefaultMemProfileRate = 4096

// CPUProfile records where CPU time goes, in cpu.pprof. It is the default.
func CPUProfile(p *Profile) { p.wanted[cpu] = true }

// MemProfile records allocations at [DefaultMemProfileRate], in mem.pprof.
func MemProfile(p *Profile) { MemProfileRate(DefaultMemProfileRate)(p) }

// MemProfileRate is like [MemProfile], with a sample for about every rate bytes.
// A rate of 1 records every allocation.
func MemProfileRate(rate int) func(*Profile) {
	return func(p *Profile) { p.wanted[memory], p.memRate = true, rate }
}

// MemProfileHeap records a memory profile that opens on the memory in use.
func MemProfileHeap(p *Profile) { p.wanted[memory], p.memView = true, "heap" }

// MemProfileAllocs records a memory profile that opens on all that was allocated.
func MemProfileAllocs(p *Profile) { p.wanted[memory], p.memView = true, "allocs" }

// MutexProfile records who held each contended lock, in mutex.pprof.
func MutexProfile(p *Profile) { p.wanted[mutex] = true }

// BlockProfile records every wait on a channel or lock, in block.pprof.
func BlockProfile(p *Profile) { p.wanted[block] = true }

// GoroutineProfile records the goroutines that exist at the end, in goroutine.pprof.
func GoroutineProfile(p *Profile) { p.wanted[goroutines] = true }

// ThreadcreationProfile records the threads created, in threadcreation.pprof.
func ThreadcreationProfile(p *Profile) { p.wanted[threads] = true }

// TraceProfile records an execution trace, in trace.out.
func TraceProfile(p *Profile) { p.wanted[execution] = true }

// ClockProfile records where wall-clock time goes, running or waiting, in clock.pprof.
func ClockProfile(p *Profile) { p.wanted[clock] = true }

// ProfilePath puts the files in the directory path, which is created if need be.
// The default is a new temporary directory.
func ProfilePath(path string) func(*Profile) {
	return func(p *Profile) { p.dir = path }
}

// Quiet logs nothing but errors and signals.
func Quiet(p *Profile) { p.quiet = true }

// NoShutdownHook leaves SIGINT and SIGTERM to the program, which must then call
// Stop itself. Without it, either signal writes the profiles. A program that
// handles the signal then goes on, and one that does not dies of it.
func NoShutdownHook(p *Profile) { p.noHook = true }

// FlushOnSignal says that SIGINT and SIGTERM are to end the program, once the
// profiles are written, unless it has a handler for them at that moment. Without
// it, a program that has ever removed a handler is taken to be shutting down by
// itself. With [NoShutdownHook] it covers SIGTERM alone.
func FlushOnSignal(p *Profile) { p.flushOnSignal = true }
