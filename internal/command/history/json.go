package history

import (
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/store/history/timeline"
)

// The names and meanings of these fields are a promise to users' scripts, and
// docs/history.md lists them. Fields may be added, and never changed.

type jsonCommit struct {
	Commit  string     `json:"commit"`
	Subject string     `json:"subject"`
	Time    time.Time  `json:"time"`
	Runs    int        `json:"runs"`
	Aside   bool       `json:"aside,omitempty"`
	Failure string     `json:"failure,omitempty"`
	Notes   []jsonNote `json:"notes,omitempty"`
}

type jsonNote struct {
	Text string `json:"text"`
	Run  string `json:"run,omitempty"`
}

type jsonSeries struct {
	Package   string       `json:"package"`
	Benchmark string       `json:"benchmark"`
	Procs     int          `json:"procs"`
	Unit      string       `json:"unit"`
	Points    []jsonPoint  `json:"points"`
	Changes   []jsonChange `json:"changes"`
	Breaks    []jsonBreak  `json:"breaks"`
}

type jsonPoint struct {
	Commit   string         `json:"commit"`
	Run      string         `json:"run"`
	Basis    timeline.Basis `json:"basis"`
	Value    *float64       `json:"value"`
	Measured float64        `json:"measured"`
	Judged   bool           `json:"judged"`
}

type jsonChange struct {
	Kind    string          `json:"kind"`
	After   string          `json:"after"`
	Commit  string          `json:"commit"`
	Basis   timeline.Basis  `json:"basis"`
	From    *float64        `json:"from"`
	To      *float64        `json:"to"`
	Change  *float64        `json:"change"`
	Verdict compare.Verdict `json:"verdict"`
}

type jsonBreak struct {
	Commit string         `json:"commit"`
	Cause  timeline.Cause `json:"cause"`
	From   string         `json:"from,omitempty"`
	To     string         `json:"to,omitempty"`
}

// timelineJSON returns every series of t, for programs.
func timelineJSON(t *timeline.Timeline, remarks []string, warnings []result.Diagnostic) any {
	commits, series := []jsonCommit{}, []jsonSeries{}
	for _, c := range t.Commits {
		out := jsonCommit{Commit: c.Hash, Subject: c.Subject, Time: c.Time, Runs: len(c.Entries), Aside: c.Aside, Failure: failure(c)}
		for _, n := range c.Notes {
			out.Notes = append(out.Notes, jsonNote{n.Text, n.Run})
		}
		commits = append(commits, out)
	}
	hash := func(commit int) string { return t.Commits[commit].Hash }
	for _, s := range t.Series {
		out := jsonSeries{
			Package: s.Package, Benchmark: s.Name, Procs: s.Procs, Unit: s.Unit, Changes: []jsonChange{}, Breaks: []jsonBreak{},
		}
		for _, p := range s.Points {
			out.Points = append(out.Points, jsonPoint{hash(p.Commit), p.Entry.Run, p.Basis, report.Number(p.Value), p.Measured, p.Judged})
		}
		for _, f := range s.Findings {
			out.Changes = append(out.Changes, jsonChange{
				kind(f), hash(f.After), hash(f.By), f.Basis, report.Number(f.From),
				report.Number(f.To), report.Number(f.Change), f.Verdict,
			})
		}
		for _, b := range s.Breaks {
			out.Breaks = append(out.Breaks, jsonBreak{hash(b.Commit), b.Cause, b.From, b.To})
		}
		series = append(series, out)
	}
	return struct {
		Schema   int                 `json:"schema"`
		Commits  []jsonCommit        `json:"commits"`
		Series   []jsonSeries        `json:"series"`
		Remarks  []string            `json:"remarks,omitempty"`
		Warnings []result.Diagnostic `json:"warnings"`
	}{1, commits, series, remarks, append([]result.Diagnostic{}, warnings...)}
}

type jsonRun struct {
	ID        string    `json:"id,omitempty"`
	Started   time.Time `json:"started"`
	Commit    string    `json:"commit"`
	Subject   string    `json:"subject"`
	Reference string    `json:"reference,omitempty"`
	Machine   string    `json:"machine,omitempty"`
	Go        string    `json:"go,omitempty"`
	Method    string    `json:"method,omitempty"`
	Note      string    `json:"note,omitempty"`
	Failure   string    `json:"failure,omitempty"`
}

// runsJSON returns what a history holds, the latest first.
func runsJSON(h *history.History) any {
	runs := make([]jsonRun, len(h.Entries))
	for i, e := range h.Entries {
		run := jsonRun{e.Run, e.Started, e.Commit.Hash, e.Commit.Subject, "", e.Machine, e.Go, e.Method, e.Note, e.Failure}
		if e.Reference != nil {
			run.Reference = e.Reference.Hash
		}
		runs[len(runs)-1-i] = run
	}
	return struct {
		Schema   int                 `json:"schema"`
		Runs     []jsonRun           `json:"runs"`
		Warnings []result.Diagnostic `json:"warnings"`
	}{1, runs, append([]result.Diagnostic{}, h.Damaged...)}
}
