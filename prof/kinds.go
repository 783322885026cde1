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
	cost       string // how it distorts the kinds that watch the clock, if it does
	start      starter
}

// A starter begins a profile, which is whole in w once finish has returned.
type starter func(w io.Writer) (finish func() error, err error)

func (p *Profile) profilers() [kinds]profiler {
	return [kinds]profiler{
		goroutines: {"goroutine profiling", "goroutine.pprof", "", snapshot("goroutine")},
		threads:    {"thread creation profiling", "threadcreation.pprof", "", snapshot("threadcreate")},
		memory:     {"memory profiling", "mem.pprof", "slows allocation", p.startMemory},
		mutex:      {"mutex profiling", "mutex.pprof", "slows contended locks", startMutex},
		block:      {"block profiling", "block.pprof", "slows every wait", startBlock},
		clock:      {"clock profiling", "clock.pprof", "interrupts every goroutine 99 times a second", startClock},
		execution:  {"trace", "trace.out", "slows goroutine switches and system calls", timed(trace.Start, trace.Stop)},
		cpu:        {"cpu profiling", "cpu.pprof", "", timed(pprof.StartCPUProfile, pprof.StopCPUProfile)},
	}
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

// warnOfDistortion logs how the kinds that are recorded distort those that watch the clock.
func (p *Profile) warnOfDistortion() {
	for _, cause := range p.recordings {
		for _, victim := range p.recordings {
			if cause.cost != "" && victim.kind >= clock && cause != victim {
				p.logf("warning: %s %s, which shows in %s; record them in separate runs to be sure of both",
					cause.name, cause.cost, victim.file)
			}
		}
	}
}
