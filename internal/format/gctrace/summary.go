package gctrace

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tare/tare/internal/result"
)

// A Summary is what the cycles of one process show, in seconds and bytes. A rate
// or share is NaN if the cycles cover no time.
type Summary struct {
	Collections int // that are in the log
	Forced      int
	Missing     int // by the gaps in their numbers
	Procs       int // at the last

	Span      float64 // the time that the log covers
	Frequency float64 // cycles a second, counting those missing
	Pauses    Pauses

	// CPUShare is the collector's part of all the processors' time, used or not,
	// leaving out idle marking. The runtime's own percentage is defined the same way.
	CPUShare    float64
	AssistShare float64 // of the collector's time

	PeakHeap                     float64
	LiveFirst, LiveLast, LiveMax float64
	GoalLast                     float64
	AllocationRate               float64 // bytes a second

	// Growth is the trend of the live heap in bytes a second, over the later two
	// thirds of the cycles. Growing says that its floor kept rising to the end.
	Growth  float64
	Growing bool

	// Squeezed counts the cycles whose goal left under a quarter of the live heap
	// to allocate in, as it does near GOMEMLIMIT.
	Squeezed int
}

// Pauses describes the pauses of the world, of which each cycle has two.
type Pauses struct {
	Total float64 `json:"total"`
	P50   float64 `json:"p50"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

// Summarise describes p. If elapsed is not zero, it is how long the cycles were
// watched for. Otherwise they cover the time up to the end of the last, from the
// start of the process or, if that is not in the log, the start of the first.
func (p *Process) Summarise(elapsed float64) Summary {
	first, last := p.Cycles[0], p.Cycles[len(p.Cycles)-1]
	s := Summary{
		Collections: len(p.Cycles), Missing: last.Number - first.Number + 1 - len(p.Cycles), Procs: last.Procs,
		LiveFirst: first.Live, LiveLast: last.Live, GoalLast: last.Goal,
	}
	var pauses []float64
	var cost, costPerProc, assist float64
	for i, c := range p.Cycles {
		pauses = append(pauses, c.Pauses[:]...)
		cost, assist = cost+c.cost(), assist+c.Assist
		costPerProc += c.cost() / float64(c.Procs)
		s.PeakHeap, s.LiveMax = max(s.PeakHeap, c.HeapBefore, c.HeapAfter), max(s.LiveMax, c.Live)
		if c.Forced {
			s.Forced++
		} else if before := p.Cycles[max(i-1, 0)].Live; i > 0 && before >= 8*mebibyte && c.Goal < 1.25*before {
			s.Squeezed++
		}
	}
	slices.Sort(pauses)
	rank := func(q float64) float64 { return pauses[int(math.Ceil(q*float64(len(pauses))))-1] }
	s.Pauses = Pauses{Total: floats.Sum(pauses), P50: rank(0.5), P99: rank(0.99), Max: rank(1)}
	s.AssistShare = ratio(assist, cost)

	// Rates are for each cycle, the missing ones taken to be like the rest, over the
	// time from one cycle to the next.
	cycles := float64(s.Collections + s.Missing)
	switch {
	case elapsed > 0:
		s.Span, s.Frequency = elapsed, cycles/elapsed
	case first.Number == 1:
		s.Span, s.Frequency = last.end(), ratio(cycles, last.end())
	default:
		s.Span, s.Frequency = last.end()-first.Start, ratio(cycles-1, last.Start-first.Start)
	}
	rate := s.Frequency / float64(s.Collections)
	s.CPUShare = min(costPerProc*rate, 1)
	s.AllocationRate = p.allocationRate()
	s.Growth, s.Growing = p.growth()
	return s
}

// allocationRate takes what the heap gained between the ends of successive cycles.
func (p *Process) allocationRate() float64 {
	var bytes, seconds float64
	var previous Cycle // the start of the process is cycle 0
	for _, c := range p.Cycles {
		if c.Number == previous.Number+1 {
			bytes, seconds = bytes+max(c.HeapAfter-previous.Live, 0), seconds+c.end()-previous.end()
		}
		previous = c
	}
	return ratio(bytes, seconds)
}

// growth compares the floors of the live heap in the last four sixths of the cycles.
// Floors ignore bursts, and leaving out the first third ignores warming up.
func (p *Process) growth() (rate float64, growing bool) {
	n := len(p.Cycles)
	if n < 6 {
		return math.NaN(), false
	}
	var floors []Cycle
	growing = true
	for i := 2; i < 6; i++ {
		floor := slices.MinFunc(p.Cycles[i*n/6:(i+1)*n/6], func(a, b Cycle) int { return int((a.Live - b.Live) / mebibyte) })
		growing = growing && (i == 2 || floor.Live > floors[len(floors)-1].Live)
		floors = append(floors, floor)
	}
	from, to := floors[0], floors[len(floors)-1]
	return ratio(to.Live-from.Live, to.Start-from.Start), growing && to.Live >= max(1.2*from.Live, from.Live+8*mebibyte)
}

func ratio(a, b float64) float64 {
	if b <= 0 {
		return math.NaN()
	}
	return a / b
}

const (
	// fewestCycles guards against a finding from the cycles that any process has as it starts.
	fewestCycles = 3
	// costlyShare is the part of all processors' time below which tuning could gain little.
	costlyShare = 0.1
)

// Findings returns at most one finding on why the collector ran so much, and then any on the heap.
// Size formats a number of bytes.
func (s *Summary) Findings(size func(float64) string) (found []result.Diagnostic) {
	add := func(code, message, remedy string) {
		found = append(found, result.Diagnostic{Code: code, Message: message, Remedy: remedy})
	}
	most := func(cycles int) bool { return cycles >= fewestCycles && 2*cycles >= s.Collections }
	switch {
	case most(s.Squeezed):
		add("squeezed",
			fmt.Sprintf("%d collections had under a quarter of the live heap to allocate in, as happens near GOMEMLIMIT", s.Squeezed),
			"raise GOMEMLIMIT or GOGC, or keep less alive")
	case most(s.Forced):
		add("forced", fmt.Sprintf("%d collections were forced", s.Forced),
			"look for calls of runtime.GC and debug.FreeOSMemory; package testing makes one before each run of a benchmark")
	case s.CPUShare >= costlyShare && s.Collections >= fewestCycles:
		add("costly", fmt.Sprintf("the collector took %.1f%% of the processors' time", 100*s.CPUShare),
			"tare why finds the allocations, and tare gc -tune finds what more memory would buy")
	}
	if s.Growing {
		add("growing", fmt.Sprintf("the live heap was still growing at the end, by %s a second", size(s.Growth)),
			"if the program should have settled by then, compare two heap profiles to find what it keeps")
	}
	return found
}
