package report

import (
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/growth"
)

type jsonCurve struct {
	Package     string         `json:"package"`
	Family      string         `json:"family"`
	Procs       int            `json:"procs"`
	Label       string         `json:"label,omitempty"`
	Unit        string         `json:"unit"`
	Class       string         `json:"class"`
	Plausible   []string       `json:"plausible"`
	BeyondCubic bool           `json:"beyond_cubic,omitempty"`
	Points      []jsonPoint    `json:"points"`
	Expected    string         `json:"expected,omitempty"`
	Verdict     growth.Verdict `json:"verdict,omitempty"`
	Note        string         `json:"note,omitempty"`
	At          []jsonEstimate `json:"at,omitempty"`
}

type jsonPoint struct {
	Size  float64 `json:"size"`
	Value float64 `json:"value"`
	N     int     `json:"n"`
}

type jsonEstimate struct {
	Size    float64  `json:"size"`
	Value   *float64 `json:"value"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
	Outside float64  `json:"outside"`
}

func growthJSON(r *compare.Report, opts GrowthOptions) (out []jsonCurve) {
	for _, c := range opts.curves(r.Run) {
		f := c.Family
		entry := jsonCurve{
			Package: f.Package, Family: f.Name, Procs: f.Procs, Unit: c.Unit, Class: c.Class.String(), BeyondCubic: beyondCubic(c),
		}
		if len(r.Run.Sides) > 1 {
			entry.Label = r.Run.Sides[c.Side].Label
		}
		for _, class := range c.Plausible {
			entry.Plausible = append(entry.Plausible, class.String())
		}
		for _, p := range c.Points {
			entry.Points = append(entry.Points, jsonPoint{p.Size, p.Value, p.Samples})
		}
		if verdict, note := opts.Judge(r.Run, c); verdict != "" {
			entry.Expected, entry.Verdict, entry.Note = opts.Expect.String(), verdict, note.String()
		}
		for _, size := range opts.At {
			e := c.At(size)
			entry.At = append(entry.At, jsonEstimate{size, Number(e.Value), Number(e.Low), Number(e.High), e.Outside})
		}
		out = append(out, entry)
	}
	return out
}
