// Package tracesum summarises an execution trace of Go 1.22 or later in one pass,
// and names the patterns that keep a program from using its processors.
//
// Its memory grows with one generation of the trace, about a second of it, and
// with the goroutines alive at once; not with the length of the trace.
package tracesum

import (
	"fmt"
	"path"
	"time"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/latency"
)

// A Summary is what a trace shows. Unless a field says otherwise it leaves out the
// goroutines of the runtime, the profilers and the test harness.
type Summary struct {
	Duration time.Duration
	Procs    int // the GOMAXPROCS that was in force for longest

	// Lost, if not nil, is why the trace could be read only up to Duration.
	Lost error

	// Time is what the processors spent on each activity, together.
	Time [activities]time.Duration

	// Demand[n] is how long exactly n goroutines had or wanted a processor. The
	// last entry, Demand[Procs], is for as many as there were processors, or more. Unlike Time, it hardly
	// depends on whether the system gave the program's threads a core.
	Demand []time.Duration

	Delay       latency.Distribution // from ready to running
	Syscalls    latency.Distribution // whether or not they kept their processor
	Collections int
	Pauses      latency.Distribution // of the world, by the collector

	// Samples counts the goroutines stopped after running for 10 ms without a break,
	// and LockSamples those of them that were taking or releasing a lock.
	Samples, LockSamples int

	Groups   []*Group // those that ran longest first
	Waits    []*Wait  // the longest first, but those where no wait ever ended last
	Timeline Timeline
}

// An Activity is what a processor is doing.
type Activity int

// The activities.
const (
	Idle Activity = iota // which includes looking for work
	Program
	Syscall   // held by a goroutine in a system call or in C
	Collector // its workers, and goroutines made to assist or sweep
	IdleMark  // collecting for want of anything else to do
	Runtime   // the runtime's other goroutines, and the tracer's
	activities
)

// Cores returns how many processors, on average, were doing any of the activities.
func (s *Summary) Cores(activities ...Activity) float64 {
	var sum time.Duration
	for _, a := range activities {
		sum += s.Time[a]
	}
	return share(sum, s.Duration)
}

// CoresUsed returns how many processors, on average, were doing work that was needed.
func (s *Summary) CoresUsed() float64 { return s.Cores(Program, Syscall, Collector, Runtime) }

// Quiet returns the part of the trace in which no goroutine had anything to do.
func (s *Summary) Quiet() float64 { return share(s.Demand[0], s.Duration) }

// Saturated returns the part of the trace in which there was work for every processor.
func (s *Summary) Saturated() float64 { return share(s.Demand[s.Procs], s.Duration) }

// Goroutines returns how many there were in all.
func (s *Summary) Goroutines() (n int) {
	for _, g := range s.Groups {
		n += g.Count
	}
	return n
}

// CollectorShare returns the collector's part of the processor time that was used,
// apart from the marking that it did on processors that had nothing else to do.
func (s *Summary) CollectorShare() float64 {
	return share(s.Time[Collector], s.Time[Program]+s.Time[Syscall]+s.Time[Collector]+s.Time[Runtime])
}

// CostlyCollector is the CollectorShare below which tuning could gain little.
const CostlyCollector = 0.2

// A Place is a line of source code. The zero Place is unknown.
type Place struct {
	Function string `json:"function"` // with its package's path
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// Name returns the function without the folders of its package.
func (p Place) Name() string { return profdiff.Short(p.Function) }

func (p Place) String() string {
	if p.File == "" {
		return p.Name()
	}
	return fmt.Sprintf("%s (%s:%d)", p.Name(), path.Base(p.File), p.Line)
}

// A Group is the goroutines that one go statement started with one function.
type Group struct {
	Start   Place // the outermost function of the program's own, if any was seen
	Created Place // unknown if they were there before the trace began
	Library bool  // the standard library started them for its own ends
	Hot     Place // where they were most often found while running alone

	Count int
	Peak  int // the most alive at once
	Brief int // those that ended after running for less than BriefRun

	Running  time.Duration // with system calls, while they kept the processor
	Ready    time.Duration
	Peers    time.Duration // waiting for other goroutines: on channels, locks and the like
	External time.Duration // waiting for the network, a timer or a system call
	Alone    time.Duration // while no other goroutine had or wanted a processor

	activity Activity
	named    bool // Start is the program's own
	harness  bool // package testing started them, and they have not been seen in other code
	alive    int
	places   map[Place]time.Duration // where the time alone went
}

// BriefRun is about ten times what it costs to start and end a goroutine.
const BriefRun = 10 * time.Microsecond

// A Wait is a place where goroutines stopped, for one reason.
type Wait struct {
	Reason Reason
	Place  Place  // the innermost line of the program's own, if there is one
	Via    string // the library function that waited on that line's behalf, if any

	Count      int // of waits that ended
	Unfinished int // still waiting when the trace ended
	Time       time.Duration

	// While at least one goroutine waited here, this much processor time was Idle,
	// and for this much there was no Demand.
	Idle, Spare time.Duration

	// Handoffs are the waits that another goroutine ended, by who waited and who woke.
	Handoffs []*Handoff

	handoffs map[[2]*Group]*Handoff // the same, while the trace is read
	waiting  int                    // goroutines, now
	counted  integrals              // Idle and Spare reach up to here
}

// A Handoff is one group being woken by another, or by itself.
type Handoff struct {
	Waiter, Waker *Group
	Count         int
	Sends         int // of those, how many are known to have been sends on a channel
	Time          time.Duration
}

// A Reason is what a goroutine waited for.
type Reason string

// The reasons.
const (
	Send       Reason = "channel send"
	Receive    Reason = "channel receive"
	Select     Reason = "select"
	Lock       Reason = "lock"
	Cond       Reason = "condition"
	Join       Reason = "wait group"
	Network    Reason = "network"
	Sleep      Reason = "sleep"
	SystemCall Reason = "system call"
	Collection Reason = "collector"
	Other      Reason = "other"
)

func (r Reason) channel() bool { return r == Send || r == Receive || r == Select }

func (r Reason) external() bool { return r == Network || r == Sleep || r == SystemCall }

func share(part, whole time.Duration) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
