package explanation

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
)

// Store puts an explanation in a run, to be saved with it. If the run is nil, as that of
// profiles that were only read is, it makes one.
func Store(r *cause.Report, run *result.Run) (*result.Run, error) {
	if run == nil {
		sides := []result.Side{{Label: r.Title}}
		run = &result.Run{Version: result.Version, Title: r.Title, Started: time.Now(), Seed: rand.Uint64(), Sides: sides}
	}
	var err error
	if run.Explanation, err = json.Marshal(r); err != nil {
		return nil, fmt.Errorf("encode the causes: %w", err)
	}
	return run, nil
}

// OfRun returns the report on a run: its verdicts, if it has any, and its explanation, if it has one.
// Paths beneath dir are shown relative to it. If the run was saved, saved is where.
func OfRun(verdicts *compare.Report, rows report.Options, dir, saved string) (report.Rendering, error) {
	run := verdicts.Run
	rendering := report.OfRun(verdicts, rows, saved)
	if run.Explanation == nil {
		return rendering, nil
	}
	r, err := load(run)
	if err != nil {
		return rendering, err
	}
	opts := Options{Dir: dir, All: rows.All, Brief: rows.Brief, Saved: saved}
	r.Warnings = distinct.Append(r.Warnings, run.Warnings...)
	rendering.Warnings = r.Warnings
	if run.OnlyExplains() {
		rendering.Document = func() *document.Document { return New(r, opts) }
		rendering.JSON = func() any { return JSON(r, opts) }
		return rendering, nil
	}

	r.Remarks = slices.DeleteFunc(r.Remarks, func(remark string) bool { return slices.Contains(run.Remarks, remark) })
	rendering.Document = func() *document.Document {
		d := report.New(verdicts, rows)
		d.Warnings = r.Warnings
		d.Add(New(r, opts).Blocks...)
		return d
	}
	rendering.JSON = func() any {
		both, causes := report.JSON(verdicts, rows, saved), JSON(r, opts)
		both.Remarks, both.Warnings = append(both.Remarks, r.Remarks...), causes.Warnings
		return jsonBoth{both, causes.Causes, causes.Benchmarks}
	}
	return rendering, nil
}

// A jsonBoth is the report of a comparison, with the causes of what changed.
type jsonBoth struct {
	*report.JSONReport
	Causes     []jsonCause   `json:"causes"`
	Benchmarks []jsonSubject `json:"benchmarks"`
}

func load(run *result.Run) (*cause.Report, error) {
	r := new(cause.Report)
	if err := json.Unmarshal(run.Explanation, r); err != nil {
		return nil, fmt.Errorf("the causes in the run are damaged: %w", err)
	}
	if run.Machine.Cores > 0 {
		r.Run = run
	}
	return r, nil
}
