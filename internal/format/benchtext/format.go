package benchtext

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Format writes the counted samples of a run's first side as go test would, one
// line for each.
//
// The commit, the Go version and the note are comments. As configuration they
// would differ from file to file, and benchstat compares only results whose
// configuration is the same.
func Format(run *result.Run) []byte {
	var out bytes.Buffer
	line := func(prefix, key, value string) {
		value = oneLine(value)
		if value != "" {
			fmt.Fprintf(&out, "%s%s: %s\n", prefix, key, value)
		}
	}
	if len(run.Sides) > 0 {
		side := run.Sides[0]
		if side.Dirty && side.Commit != "" {
			side.Commit += ", edited"
		}
		line("# ", "commit", side.Commit)
		line("# ", "go", side.Go)
	}
	line("# ", "note", run.Note)
	for _, unit := range slices.Sorted(maps.Keys(run.Rules.Directions)) {
		spelled, _ := untidy(unit)
		fmt.Fprintf(&out, "Unit %s better=%s\n", spelled, run.Rules.Directions[unit])
	}

	for i, b := range run.Benchmarks {
		if i == 0 || b.Package != run.Benchmarks[i-1].Package {
			for _, s := range settingsOf(run, b) {
				line("", s.Key, s.Value)
			}
		}
		switch state := b.Outcomes[0].State; {
		case state.Broken():
			fmt.Fprintf(&out, "--- FAIL: Benchmark%s\n", fullName(b))
		case state == result.Skipped:
			fmt.Fprintf(&out, "--- SKIP: Benchmark%s\n", fullName(b))
		default:
			rounds := b.With(result.Counted)
			counters := result.Counters(rounds)
			for _, round := range rounds {
				formatSample(&out, fullName(b), round, counters)
			}
		}
	}
	return out.Bytes()
}

// settingsOf returns the lines with which go test would begin a benchmark's package.
func settingsOf(run *result.Run, b *result.Benchmark) []Setting {
	m := run.Machine
	settings := []Setting{{"goos", m.OS}, {"goarch", m.Arch}, {"pkg", b.Package}, {"cpu", oneLine(m.CPU)}}
	return slices.DeleteFunc(settings, func(s Setting) bool { return s.Value == "" })
}

func formatSample(out *bytes.Buffer, name string, round result.Round, counters []string) {
	s := round.Samples[0]
	if s == nil || len(s.Values) == 0 {
		return
	}
	fmt.Fprintf(out, "Benchmark%s\t%8d", name, max(s.N, 1))
	units, values := valuesOf(round, 0, counters)
	for i, unit := range units {
		spelled, factor := untidy(unit)
		fmt.Fprintf(out, "\t%10s %s", digits(values[i]/factor), spelled)
	}
	out.WriteByte('\n')
}

// valuesOf returns a side's metrics, and then those of some counters that it has. A value
// that is only the runtime's own doing is zero.
func valuesOf(round result.Round, side int, counters []string) (units []string, values []float64) {
	add := func(unit string, value, floor float64) {
		if math.Abs(value) < floor {
			value = 0
		}
		units, values = append(units, unit), append(values, value)
	}
	s := round.Samples[side]
	for _, unit := range slices.SortedFunc(maps.Keys(s.Values), metric.Compare) {
		value, _ := round.Value(side, unit)
		add(unit, value, metric.Of(unit).Floor)
	}
	for _, unit := range counters {
		if c, ok := s.Count(unit); ok {
			add(unit, c.Value, result.Floor([]result.Round{round}, unit, side))
		}
	}
	return units, values
}

// fullName returns the name that go test prints, less the word Benchmark.
func fullName(b *result.Benchmark) string {
	name := strings.Join(strings.Fields(b.Name), "_")
	if b.Procs > 1 {
		name += "-" + strconv.Itoa(b.Procs)
	}
	return name
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// untidy returns a tidy unit as go test spells it, and the size of that in the tidy one.
func untidy(unit string) (spelled string, factor float64) {
	spelled = strings.Replace(unit, "sec", "ns", 1)
	if unit == metric.Throughput {
		spelled = "MB/s"
	}
	if factor, tidy := benchunit.Tidy(1, spelled); tidy == unit {
		return spelled, factor
	}
	return unit, 1
}

// digits formats x without an exponent, to six digits or to a whole number if that has more.
func digits(x float64) string {
	if math.Abs(x) >= 1e5 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// FromRun returns the counted samples of one side of a run, as if go test had
// printed them with all their digits.
func FromRun(run *result.Run, side int) *File {
	c := newCollector()
	c.Unrounded = true
	for _, unit := range slices.Sorted(maps.Keys(run.Rules.Directions)) {
		c.Metadata = append(c.Metadata, Metadatum{Unit: unit, Key: "better", Value: string(run.Rules.Directions[unit])})
	}
	for _, b := range run.Benchmarks {
		if side >= len(b.Outcomes) {
			continue
		}
		o := b.Outcomes[side]
		if o.State != result.Absent && (o.State != result.Runs || len(b.With(result.Counted)) == 0) {
			c.Endings = append(c.Endings, Ending{fullName(b), o})
			continue
		}
		config := c.config(settingsOf(run, b))
		rounds := b.With(result.Counted)
		counters := result.Counters(rounds)
		for _, round := range rounds {
			if side < len(round.Samples) && round.Samples[side] != nil && len(round.Samples[side].Values) > 0 {
				c.addSample(config, b, round, side, counters)
			}
		}
	}
	if run.Broken && side == len(run.Sides)-1 {
		c.Deaths = append(c.Deaths, Death{Reason: "its tests, its TestMain or its program failed"})
	}
	return c.finish()
}

func (c *collector) addSample(config *Config, b *result.Benchmark, round result.Round, side int, counters []string) {
	s := round.Samples[side]
	c.Unrounded = c.Unrounded && !s.Truncated
	units, values := valuesOf(round, side, counters)
	shape := c.shape(units)
	for i := range shape.Units {
		shape.Units[i].Written, _ = untidy(units[i]) // for filters to match; the values stay tidy
	}
	c.add(config, []byte(fullName(b)), shape, values)
	c.last.Origin = b
}
