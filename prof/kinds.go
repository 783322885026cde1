package prof

import (
	"io"
	"runtime"
	"runtime/pprof"
	"runtime/trace"

	"github.com/felixge/fgprof"
	"github.com/google/pprof/profile"
)

type kind int

// The kinds start in this order and stop in the opposite one, so that those which
// watch the clock do not see the others being written.
const (
	goroutines kind = iota
	threads
	memory
	mutex
	block
	clock
	execution
	cpu
	kinds
)

// A profiler records one kind.
type profiler struct {
	name, file string
	start      starter
}

// A starter begins a profile, which is whole in w once finish has returned.
type starter func(w io.Writer) (finish func() error, err error)

func (p *Profile) profiler(k kind) profiler {
	return [kinds]profiler{
		goroutines: {"goroutine profiling", "goroutine.pprof", snapshot("goroutine")},
		threads:    {"thread creation profiling", "threadcreation.pprof", snapshot("threadcreate")},
		memory:     {"memory profiling", "mem.pprof", p.startMemory},
		mutex:      {"mutex profiling", "mutex.pprof", startMutex},
		block:      {"block profiling", "block.pprof", startBlock},
		clock:      {"clock profiling", "clock.pprof", startClock},
		execution:  {"trace", "trace.out", timed(trace.Start, trace.Stop)},
		cpu:        {"cpu profiling", "cpu.pprof", timed(pprof.StartCPUProfile, pprof.StopCPUProfile)},
	}[k]
}

func snapshot(name string) starter {
	return func(w io.Writer) (func() error, error) {
		return func() error { return pprof.Lookup(name).WriteTo(w, 0) }, nil
	}
}

func timed(start func(io.Writer) error, stop func()) starter {
	return func(w io.Writer) (func() error, error) {
		return func() error { stop(); return nil }, start(w)
	}
}

func (p *Profile) startMemory(w io.Writer) (func() error, error) {
	before := runtime.MemProfileRate
	runtime.MemProfileRate = p.memRate
	return func() error {
		// Samples are scaled by the rate in force as they are written.
		defer func() { runtime.MemProfileRate = before }()
		// The profile leaves out whatever was allocated since the last collection.
		runtime.GC()
		return pprof.Lookup(p.memView).WriteTo(w, 0)
	}, nil
}

func startMutex(w io.Writer) (func() error, error) {
	before := runtime.SetMutexProfileFraction(1)
	return func() error {
		defer runtime.SetMutexProfileFraction(before)
		return pprof.Lookup("mutex").WriteTo(w, 0)
	}, nil
}

func startBlock(w io.Writer) (func() error, error) {
	runtime.SetBlockProfileRate(1)
	return func() error {
		// The runtime does not tell what the rate was before.
		runtime.SetBlockProfileRate(0)
		return pprof.Lookup("block").WriteTo(w, 0)
	}, nil
}

func startClock(w io.Writer) (func() error, error) {
	stop := fgprof.Start(w, fgprof.FormatPprof)
	return func() (err error) {
		// fgprof divides by zero, before it has written anything, if it took no sample.
		defer func() {
			if recover() != nil {
				types := []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "time", Unit: "nanoseconds"}}
				period := &profile.ValueType{Type: "wallclock", Unit: "nanoseconds"}
				err = (&profile.Profile{SampleType: types, PeriodType: period}).Write(w)
			}
		}()
		return stop()
	}, nil
}

// disturbances says how the wanted kinds distort one another.
func (p *Profile) disturbances() []string {
	var found []string
	for _, cause := range []struct {
		kind kind
		cost string
	}{
		{memory, "slows allocation"},
		{mutex, "slows contended locks"},
		{block, "slows every wait"},
		{clock, "interrupts every goroutine 99 times a second"},
		{execution, "slows goroutine switches and system calls"},
	} {
		for _, victim := range []kind{cpu, clock, execution} {
			if p.wanted[cause.kind] && p.wanted[victim] && cause.kind != victim {
				found = append(found, p.profiler(cause.kind).name+" "+cause.cost+", which shows in "+p.profiler(victim).file)
			}
		}
	}
	return found
}
