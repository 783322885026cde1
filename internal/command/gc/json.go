package gc

import (
	"strings"

	"github.com/tare/tare/internal/experiment/gctune"
	"github.com/tare/tare/internal/format/gctrace"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
)

// Times are in seconds, sizes in bytes and shares are fractions. What is unknown is null.
type reportJSON struct {
	Schema    int                 `json:"schema"`
	Processes []processJSON       `json:"processes,omitempty"`
	Tunings   []tuningJSON        `json:"tunings,omitempty"`
	Warnings  []result.Diagnostic `json:"warnings"`
}

type processJSON struct {
	Name           string         `json:"name"`
	Package        string         `json:"package,omitempty"`
	Procs          int            `json:"procs"`
	Duration       float64        `json:"seconds"`
	Collections    int            `json:"collections"`
	Forced         int            `json:"forced"`
	Missing        int            `json:"missing"`
	Frequency      *float64       `json:"frequency"`
	CPUShare       *float64       `json:"cpu_share"`
	AssistShare    *float64       `json:"assist_share"`
	AllocationRate *float64       `json:"allocation_rate"`
	Pauses         gctrace.Pauses `json:"pauses"`
	Heap           heapJSON       `json:"heap"`
	Findings       []findingJSON  `json:"findings"`
}

type findingJSON struct {
	Kind string `json:"kind"` // the same as its code
	result.Diagnostic
}

type heapJSON struct {
	Peak      float64  `json:"peak"`
	LiveFirst float64  `json:"live_first"`
	LiveLast  float64  `json:"live_last"`
	LiveMax   float64  `json:"live_max"`
	GoalLast  float64  `json:"goal_last"`
	Growth    *float64 `json:"growth"`
}

type tuningJSON struct {
	Name        string         `json:"name"`
	Package     string         `json:"package"`
	Cap         uint64         `json:"cap,omitempty"`
	Rounds      int            `json:"rounds"`
	Verdict     gctune.Verdict `json:"verdict"`
	Message     string         `json:"message"`
	Recommended *trialJSON     `json:"recommended"`
	Settings    []trialJSON    `json:"settings"`
}

type trialJSON struct {
	GOGC   string       `json:"gogc"`
	Limit  string       `json:"gomemlimit"`
	State  gctune.State `json:"state"`
	Reason string       `json:"reason,omitempty"`
	*figuresJSON
}

type figuresJSON struct {
	Time   float64   `json:"time"`
	Change *float64  `json:"change"`
	Low    *float64  `json:"low"`
	High   *float64  `json:"high"`
	Peak   uint64    `json:"peak"`
	Fits   bool      `json:"fits"`
	Times  []float64 `json:"times"`
}

// JSON returns the value of s's JSON report.
func (s *Summary) JSON() any {
	out := reportJSON{Schema: 1, Warnings: append([]result.Diagnostic{}, s.Warnings...)}
	for _, c := range s.Processes {
		found := []findingJSON{}
		for _, d := range c.Findings(size) {
			found = append(found, findingJSON{d.Code, d})
		}
		out.Processes = append(out.Processes, processJSON{
			Name: c.Name, Package: c.Package, Procs: c.Procs, Duration: c.Span,
			Collections: c.Collections, Forced: c.Forced, Missing: c.Missing,
			Frequency: report.Number(c.Frequency), CPUShare: report.Number(c.CPUShare),
			AssistShare: report.Number(c.AssistShare), AllocationRate: report.Number(c.AllocationRate),
			Pauses:   c.Pauses,
			Heap:     heapJSON{c.PeakHeap, c.LiveFirst, c.LiveLast, c.LiveMax, c.GoalLast, report.Number(c.Growth)},
			Findings: found,
		})
	}
	return out
}

// JSON returns the value of t's JSON report.
func (t *Tuning) JSON() any {
	out := reportJSON{Schema: 1, Warnings: append([]result.Diagnostic{}, t.Warnings...)}
	for _, r := range t.Results {
		tuning := tuningJSON{
			Name: r.Name, Package: r.Package, Cap: r.Cap, Rounds: r.Rounds, Verdict: r.Verdict, Message: advice(r).String(),
		}
		for _, trial := range r.Trials {
			tuning.Settings = append(tuning.Settings, trialOf(r, trial))
		}
		if r.Verdict == gctune.Recommended {
			tuning.Recommended = new(trialOf(r, r.Best))
		}
		out.Tunings = append(out.Tunings, tuning)
	}
	return out
}

func trialOf(r *gctune.Result, t *gctune.Trial) trialJSON {
	env := t.Env()
	out := trialJSON{
		GOGC: strings.TrimPrefix(env[0], "GOGC="), Limit: strings.TrimPrefix(env[1], "GOMEMLIMIT="),
		State: t.State, Reason: t.Reason,
	}
	if t.Times != nil {
		out.figuresJSON = &figuresJSON{
			t.Time.Value, report.Number(t.Change.Value), report.Number(t.Change.Low),
			report.Number(t.Change.High), t.Peak, r.Fits(t), t.Times,
		}
	}
	return out
}
