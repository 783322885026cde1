package benchmark

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// A hooked binary talks to tare over two pipes, one line at a time. A line is a verb and
// fields of the form key=value. Strings are quoted as in Go, durations are nanoseconds, and
// a field that is left out is zero. gocmd's hook/protocol.go is the other side.
//
// On reaching any benchmark, top-level or not, the binary says "at", and obeys "run" until it
// is told to "leave". It answers each "run" with "ran". A parent's sub-benchmarks announce
// themselves while it runs. Just before its timer starts for the set-at'th time, a run says
// "set", and is told to "go". Any number of lines "uses" may come before an "at" or a "ran".
// For a Probe, so does one line "saw".
//
// A run may be frozen, and then cannot be told so. Before each thaw tare adds an entry to a
// file: the Unix time when the freeze began and its length, as two int64 of nanoseconds in the
// machine's byte order. The hook takes those out of the time for which the timer ran.

// runCommand returns the line that asks for a run, which tare may freeze if it says so here.
func runCommand(r result.Request, freezes bool) string {
	if !r.Pin {
		r.Core = -1
	}
	if r.OneCore {
		r.Procs = 1
	}
	return "run" +
		fmt.Sprintf(" n=%d procs=%d expect=%d fill=%d set-at=%d", r.N, r.Procs, r.Expect, r.Fill, r.SetAt) +
		fmt.Sprintf(" watch=%t core=%d slice=%d nice=%d collects=%t", r.Watch, r.Core, r.Slice, r.Nice, r.Collects) +
		fmt.Sprintf(" thorough=%t record=%t pause-loop=%t freezes=%t time-edits=%t\n", r.Thorough, r.Record, r.Pause, freezes, r.TimeEdits)
}

// parent is the state of a benchmark that ran sub-benchmarks, or that the
// pattern matches only in part.
const parent result.State = "parent"

// With quantilesVariable in its environment, package latencytest reports its whole
// distribution, in metrics whose names are quantilePrefix and a quantile.
const (
	quantilesVariable = "TARE_QUANTILES=1"
	quantilePrefix    = "tare-quantile-"
)

// An event is one line from the hook.
type event struct {
	verb string
	name string // of a benchmark; in "uses", of what is used
	pid  int    // in "at" only
	kind string // in "uses" only

	counters       []int    // these are in "saw" only
	touches        []string // each a kind, a space and a path
	latest, edited time.Duration

	state   result.State // this and the rest are in "ran" only
	log     string
	procs   int
	paused  bool // the function waits at the end of its b.Loop
	sample  result.Sample
	counted counted
}

// counts are the fields of "ran" that a sample holds only in another form.
type counts struct {
	processed, allocated, allocs float64
	metrics                      []string // each a value, a space and a unit
}

func parseEvent(line string) (event, error) {
	var e event
	var c counts
	s := &e.sample
	verb, fields, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	err := scanFields(fields, map[string]any{
		"name":         &e.name,
		"pid":          &e.pid,
		"kind":         &e.kind,
		"counter":      &e.counters,
		"touch":        &e.touches,
		"latest":       &e.latest,
		"edited":       &e.edited,
		"state":        (*string)(&e.state),
		"log":          &e.log,
		"n":            &s.N,
		"procs":        &e.procs,
		"wall":         &s.Wall,
		"running":      &s.Running,
		"queued":       &s.Queued,
		"cpu":          &s.CPU,
		"processed":    &c.processed,
		"allocated":    &c.allocated,
		"allocs":       &c.allocs,
		"collections":  &s.Collections,
		"gc-pause":     &s.Pause,
		"heap-goal":    &s.HeapGoal,
		"timer-starts": &s.TimerStarts,
		"timer-stops":  &s.TimerStops,
		"resident":     &s.Resident,
		"wrote":        &s.Wrote,
		"loop-used":    &s.Loop.Used,
		"loop-reports": &s.Loop.Reports,
		"loop-paused":  &e.paused,
		"earlier-n":    &s.Loop.EarlierN,
		"earlier-time": &s.Loop.EarlierTime,
		"peak":         &s.PeakMemory,
		"goroutines":   &s.Goroutines,
		"aftermath":    &s.Aftermath,
		"metric":       &c.metrics,
		"counts-io":    &e.counted.KnowsIO,
		"reads":        &e.counted.Reads,
		"writes":       &e.counted.Writes,
		"faults":       &e.counted.Faults,
		"switches":     &e.counted.Switches,
		"perf":         &e.counted.events,
		"threads":      &e.counted.threads,
		"freezes":      &e.counted.freezes,
	})
	if !slices.Contains([]string{"at", "ran", "uses", "saw"}, verb) {
		err = errors.New("unknown verb")
	}
	if err != nil {
		return event{}, fmt.Errorf("read %.200q from a test binary: %w", line, err)
	}
	e.verb = verb
	if verb == "ran" {
		c.complete(s)
	}
	return e, nil
}

// scanFields stores each field of text in the variable that its key points to. A slice
// collects a field that is repeated.
func scanFields(text string, variables map[string]any) error {
	for text != "" {
		key, rest, _ := strings.Cut(text, "=")
		value, err := strconv.QuotedPrefix(rest)
		if err != nil {
			value, _, _ = strings.Cut(rest, " ")
		}
		text = strings.TrimPrefix(rest[len(value):], " ")
		switch variable := variables[key].(type) {
		case nil:
			err = errors.New("unknown")
		case *string:
			*variable, err = strconv.Unquote(value)
		case *[]string:
			value, err = strconv.Unquote(value)
			*variable = append(*variable, value)
		case *[]int:
			var number int
			number, err = strconv.Atoi(value)
			*variable = append(*variable, number)
		default:
			_, err = fmt.Sscan(value, variable)
		}
		if err != nil {
			return fmt.Errorf("field %.40q: %w", key, err)
		}
	}
	return nil
}

// complete gives s its values.
func (c counts) complete(s *result.Sample) {
	if s.Running > 0 {
		s.Others = max(s.CPU-s.Running, 0)
	}
	n := float64(s.N)
	values := map[string]float64{"ns/op": float64(s.Wall) / n, metric.Bytes: c.allocated / n, metric.Allocs: c.allocs / n}
	if c.processed > 0 {
		values["MB/s"] = c.processed * n / 1e6 / s.Wall.Seconds()
	}
	for _, reported := range c.metrics {
		number, unit, _ := strings.Cut(reported, " ")
		value, _ := strconv.ParseFloat(number, 64)
		suffix, isQuantile := strings.CutPrefix(unit, quantilePrefix)
		q, err := strconv.ParseFloat(suffix, 64)
		switch {
		case !isQuantile || err != nil:
			// As under go test, a reported metric replaces the measured one.
			values[unit] = value
			s.Reported = append(s.Reported, metric.Tidy(unit))
		case q >= 0 && q <= 1 && value >= 0 && value <= math.MaxInt64:
			s.Quantiles = append(s.Quantiles, result.Quantile{Q: q, Seconds: value / 1e9})
		}
	}
	slices.SortFunc(s.Quantiles, func(a, b result.Quantile) int { return cmp.Compare(a.Q, b.Q) })
	for unit, value := range values {
		// Reporting a time of zero is how a benchmark hides it.
		if unit != "ns/op" || value != 0 {
			s.Set(value, unit)
		}
	}
}
