package method

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
)

// A noiseSource finds out where a benchmark's noise comes from. That of the moment averages out
// within a long sample. That of the process, such as where its heap put an object that two cores
// use, lasts as long as the sample does or longer, and only many brief samples average it out.
type noiseSource struct {
	ofProcess bool
	collects  bool           // a collection has fallen within a sample
	briefs    []result.Round // repeats of the first counted rounds
	inquiries int            // into rounds whose sides lay far apart

	// Each round that was repeated for either reason, and its repeat.
	originals, repeats []result.Round
}

const (
	// A brief sample lasts briefShare of a short one. Threads contend less just after they start or
	// continue, so less would dilute that. It must have leastBriefIterations, or what a call
	// costs by itself would show.
	briefShare           = 0.25
	leastBriefIterations = 5000

	// Noise is the process's if the counted rounds spread by plainSpread, which the moment seldom makes them.
	// Less is only if mostBriefs repeats show it again, with leastCorrelation.
	leastBriefs, mostBriefs = 6, 12
	plainSpread             = 0.15
	leastCorrelation        = 0.5

	// Brief samples then take over if they look briefGain times as efficient. That estimate is
	// rough, so after a plain spread, plainGain will do.
	briefGain, plainGain = 2, 1.25

	// mostInquiries are enough to tell whether two modes last, and whether they are there on one core.
	mostInquiries = 12
)

func briefLength(t *Trial) time.Duration { return time.Duration(briefShare * float64(t.Size.Short)) }

// mayBeBrief reports whether nothing calls for a sample of any length.
func (n *noiseSource) mayBeBrief(t *Trial) bool {
	quick := t.Size.Pace.Iterations(briefLength(t)) >= leastBriefIterations
	return t.Size.Length == t.Size.Short && quick && !n.collects && !t.Crowds
}

// study follows a counted round, and may repeat it briefly in the same processes.
func (n *noiseSource) study(ctx context.Context, t *Trial) error {
	if !t.Size.Checked || t.Size.Loops {
		return nil
	}
	last := t.Counted[len(t.Counted)-1]
	for _, side := range t.Order {
		n.collects = n.collects || last.Samples[side].Collections > 0
	}
	compares := n.mayBeBrief(t) && !n.ofProcess && len(n.briefs) < mostBriefs
	outlies := func(head int) bool { return compare.Outlies(t.Counted, head) }
	inquires := n.inquiries < mostInquiries && slices.ContainsFunc(t.Heads(), outlies)

	repeat := Work{Role: result.Brief, Sample: t.Size.Request(briefLength(t))}
	if compares || inquires {
		round, err := sliced(ctx, t, repeat, briefSlice)
		if err != nil {
			return err
		}
		n.originals, n.repeats = append(n.originals, last), append(n.repeats, round)
		if compares {
			n.briefs = append(n.briefs, round)
		}
	}
	n.ofProcess = n.ofProcess || n.briefsAreBetter(t)
	if !inquires {
		return nil
	}
	n.inquiries++
	if t.Benchmark.Procs == 1 {
		return nil
	}
	return n.repeatOnOneCore(ctx, t, repeat.Sample)
}

// A run on one core is given up after oneCorePatience, and oneCoreFactor times what it should take.
// That is before the loop would take it to be stuck.
const oneCorePatience, oneCoreFactor = time.Second, 5

var errNeedsCores = errors.New("it needs several cores")

// repeatOnOneCore takes a round with GOMAXPROCS at 1. The user did not ask for that, so a
// benchmark that fails, skips itself or stalls there only ends the inquiries.
func (n *noiseSource) repeatOnOneCore(ctx context.Context, t *Trial, request result.Request) error {
	request.OneCore = true
	w := Work{Role: result.OneCore, Sample: request}
	expected := t.Size.Expect(w.requests()) + t.Size.Pace.Setup
	samples, err := t.Attempt(ctx, expected, func(ctx context.Context) ([]*result.Sample, []error) {
		patience := oneCorePatience + oneCoreFactor*expected*time.Duration(len(t.Order))
		ctx, cancel := awake.WithTimeoutCause(ctx, patience, errNeedsCores)
		defer cancel()
		samples, errs := conduct(ctx, t, w, briefSlice)
		for side, err := range errs {
			if _, own := errors.AsType[*result.Outcome](err); own || errors.Is(err, errNeedsCores) {
				errs[side] = nil
			}
		}
		return samples, errs
	})
	switch {
	case err != nil:
		return err
	case samples == nil:
		n.inquiries = mostInquiries
		t.Processes.Close(ctx)
	default:
		t.Record(result.Round{Role: w.Role, Method: result.Sliced, Slice: briefSlice, Samples: samples})
	}
	return nil
}

// lasts reports whether, for some head, a repeat errs as its original did.
func (n *noiseSource) lasts(t *Trial) bool {
	return slices.ContainsFunc(t.Heads(), func(head int) bool {
		return stats.Correlation(logRatios(n.originals, head), logRatios(n.repeats, head)) > leastCorrelation
	})
}

// logRatios returns those of a head's pace to the base's, in the rounds that it took part in.
func logRatios(rounds []result.Round, head int) (ratios []float64) {
	for _, r := range rounds {
		if r.Samples[head] != nil {
			ratios = append(ratios, math.Log(r.Pace(head)/r.Pace(0)))
		}
	}
	return ratios
}

func (n *noiseSource) briefsAreBetter(t *Trial) bool {
	if len(n.briefs) < leastBriefs {
		return false
	}
	// A run that goes on from another may have counted brief ones already.
	short := t.Size.Request(t.Size.Short).N
	full := slices.DeleteFunc(slices.Clone(t.Counted), func(r result.Round) bool { return r.Samples[0].N < short })
	// Brief rounds mostly go back to layouts that are linked already.
	gain := imprecision(t, full, t.Overhead) / imprecision(t, n.briefs, t.Overhead-t.Linking)
	if spreadsPlainly(t, full) {
		return gain > plainGain
	}
	return len(n.briefs) == mostBriefs && n.lasts(t) && gain > briefGain
}

// spreadsPlainly reports whether some rounds do, whichever one is left out as a stall.
func spreadsPlainly(t *Trial, rounds []result.Round) bool {
	for i := range rounds {
		others := slices.Concat(rounds[:i], rounds[i+1:])
		if !(variance(t, others)*float64(len(others)) > plainSpread*plainSpread) {
			return false
		}
	}
	return len(rounds) > 0
}

// imprecision returns the variance that a second of such rounds would leave in the changes.
func imprecision(t *Trial, rounds []result.Round, overhead time.Duration) float64 {
	var took time.Duration
	for _, r := range rounds {
		took += r.Duration() + overhead
	}
	return variance(t, rounds) * took.Seconds()
}

// variance returns that of the changes that some rounds show, averaged over the heads.
func variance(t *Trial, rounds []result.Round) (mean float64) {
	heads := t.Heads()
	for _, head := range heads {
		standardError := stats.LogRatio(result.Pairs(rounds, head, metric.Time)).Error
		mean += standardError * standardError / float64(len(heads))
	}
	return mean
}
