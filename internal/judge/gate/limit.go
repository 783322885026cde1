package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/phrase"
)

// limit holds every row but the informational ones to -fail-over, and wants some row of each head compared.
func (j *judge) limit(passes []*compare.Report) {
	compared := make(map[int]bool) // by side, for each that has rows
	var names []string
	for _, r := range passes {
		void := unanswered(r.Rows)
		for _, row := range r.Rows {
			if row.Informational() {
				continue
			}
			j.row(r.Run, row)
			compared[row.Side] = compared[row.Side] || isCompared(row) && !void[row.Benchmark]
		}
		for _, b := range r.Run.Benchmarks {
			names = append(names, name(b))
		}
	}

	run := passes[0].Run
	// A shard may have nothing to compare. The merged run answers for it.
	if run.Shard != nil || j.Status != Pass {
		return
	}
	const need = "it needs a benchmark that works in the base and in head, in a unit whose direction is known"
	if len(compared) == 0 {
		j.find(NoAnswer, need, "-fail-over has nothing to judge")
	}
	for side, found := range run.Sides {
		if done, hasRows := compared[side]; hasRows && !done {
			j.find(NoAnswer, need, "-fail-over has nothing to judge in %s: it could not compare %s", found.Label, some(names))
		}
	}
}

// isCompared reports whether a row tells if head is worse.
func isCompared(row compare.Row) bool {
	judged := row.Verdict.Differs() || row.Verdict == compare.Same || row.Verdict == compare.Unsure
	return judged && row.Direction != ""
}

// unanswered returns the loads in which every request to some side failed.
func unanswered(rows []compare.Row) map[*result.Benchmark]bool {
	void := make(map[*result.Benchmark]bool)
	for _, row := range rows {
		if row.Unit == metric.FailureRate && max(row.Base, row.Head) >= 1 {
			void[row.Benchmark] = true
		}
	}
	return void
}

// row holds one row to -fail-over.
func (j *judge) row(run *result.Run, row compare.Row) {
	b, limit := row.Benchmark, *j.Limit
	base, head := b.Outcomes[0].State, b.Outcomes[row.Side].State
	lack := lackOf(row, limit)
	say := func(status Status, remedy, format string, args ...any) {
		subject := name(b)
		if run.NamesHeads() {
			subject += " in " + run.Sides[row.Side].Label
		}
		j.find(status, remedy, "%s %s", subject, fmt.Sprintf(format, args...))
	}
	switch {
	case head == result.Skipped && base == result.Runs:
		say(NoAnswer, "make it run, or leave it out", "skipped itself in head and not in the base, so it has no interval")
	case head == result.Skipped && base == result.Skipped && b.Grafted:
		say(NoAnswer, "make it run, or give -graft=false if it skipped itself before", "skipped itself as head edited it, so it has no interval")
	case head != result.Runs || base == result.Absent:
		// Its failure is judged apart. What was added or removed cannot have regressed.
	case row.Direction == "":
		if row.Verdict == compare.Changed && !(math.Abs(row.Change) <= limit) {
			remedy := fmt.Sprintf(`under [units] in tare.toml, write %q = "lower" or "higher", whichever is better`, row.Unit)
			say(j.unsettled(), remedy, "changed in %s by more than -fail-over, and tare cannot tell which way is worse", row.Unit)
		}
	case row.Beyond(limit):
		say(Fail, "", "is worse in %s by more than -fail-over %.4g%%", row.Unit, 100*limit)
	case row.Verdict == compare.Removed:
		remedy := "measure both sides alike, as with -benchmem; in tare stat, -filter can leave the unit out"
		say(NoAnswer, remedy, "has %s in the base and not in head", row.Unit)
	case row.Verdict == compare.Added && row.Unit == metric.Time:
		say(NoAnswer, "measure the base again", "has a time in head and none in the base")
	case lack != Lack{}:
		say(NoAnswer, lack.Remedy, "in %s %s", row.Unit, lack.Reason)
	case base != result.Runs:
		say(j.unsettled(), "", "was not compared, since the base cannot run it")
	case row.Leans(limit):
		say(j.unsettled(), moreSamples(b), "is unsettled in %s, with its estimate beyond -fail-over", row.Unit)
	case j.Strict && (row.Straddles(limit) || row.Doubt != ""):
		say(Fail, moreSamples(b), "is unsettled in %s, and -strict was given", row.Unit)
	}
}

func name(b *result.Benchmark) string { return cmp.Or(b.Name, "Benchmark") }

// some names the first few, in which a repeat is the same benchmark at another GOMAXPROCS.
func some(names []string) string { return phrase.Some(slices.Compact(names)) }

// A Lack is why a gated row is no evidence. The zero value means that it is.
type Lack struct {
	Reason string // completes a sentence that begins with the row's name
	Remedy string
}

// lackOf returns what keeps a row that is not beyond its limit from passing.
func lackOf(row compare.Row, limit float64) Lack {
	b := row.Benchmark
	switch {
	case b.Unproven:
		return unproven()
	case b.Outcomes[0].State == result.Hung:
		return Lack{"timed out in the base, so it has no interval", "if it is only slow, raise -timeout"}
	case b.Spared() || b.Outcomes[0].State != result.Runs:
		return Lack{}
	case row.Unbounded():
		return noInterval(b, row.Pairs)
	case row.Verdict == compare.Worse && row.Leans(limit):
		return stillBeyond(b)
	}
	return Lack{}
}

func unproven() Lack {
	return Lack{"is unproven, since its samples could miss a change", "its notes in the report say why"}
}

// noInterval explains why so many samples of b gave no interval.
func noInterval(b *result.Benchmark, samples int) Lack {
	const narrow = "allow a longer -max-time, or measure less"
	switch {
	case b.Unlisted:
		return Lack{"was never listed, so it has no interval", narrow}
	case b.End == result.Cut:
		return Lack{"was cut short before it had an interval", narrow}
	case b.IsPart() && samples < len(b.Rounds):
		return Lack{"was answered in too few starts for an interval", "give it more weight, or lengthen the load's duration"}
	case b.End == result.OutOfTime && samples == 0:
		return Lack{"is too slow to sample, so it has no interval", "allow a longer -time"}
	}
	return Lack{"has too few samples for an interval", moreSamples(b)}
}

func stillBeyond(b *result.Benchmark) Lack {
	return Lack{"has its estimate beyond the limit, and the samples did not settle it", moreSamples(b)}
}

func moreSamples(b *result.Benchmark) string {
	if b.End == "" {
		return "take more samples a side, as go test -count 10 does"
	}
	return "allow a longer -time, or measure on a quieter machine"
}
