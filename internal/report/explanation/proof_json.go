package explanation

import (
	"math"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/proof"
	"github.com/tare/tare/internal/result"
)

// A jsonEffect is that of an edit, or of a whole change.
type jsonEffect struct {
	Change  *float64        `json:"change"`
	Low     *float64        `json:"low"`
	High    *float64        `json:"high"`
	Verdict compare.Verdict `json:"verdict"`
}

type jsonEdit struct {
	result.Edit
	jsonEffect
	Group     int         `json:"group,omitempty"` // from 1; the edits of a benchmark that have the same were measured together
	Bond      result.Bond `json:"bond,omitempty"`
	Unreached bool        `json:"unreached,omitempty"`
	Reason    string      `json:"reason,omitempty"`
	jsonName
}

type jsonProof struct {
	Whole  *jsonEffect `json:"whole"`
	AddsUp *bool       `json:"adds_up"`
}

func effectJSON(e proof.Effect) jsonEffect {
	number := func(x float64) *float64 {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return nil
		}
		return &x
	}
	return jsonEffect{number(e.Time.Change), number(e.Time.Low), number(e.Time.High), e.Time.Verdict}
}

// proofJSON returns an entry for each edit of a proof, and how those stand to the whole.
func proofJSON(p *result.Proof) (edits []jsonEdit, summary *jsonProof) {
	j, name := proof.Judge(p), jsonName{p.Package, p.Name, p.Procs}
	for i, e := range j.Effects {
		entry := jsonEdit{jsonEffect: effectJSON(e), Group: i + 1, Bond: e.Bond, jsonName: name}
		// What a pool did may be the doing of any one of its edits.
		if e.Bond == result.Pooled && e.Time.Verdict.Differs() {
			entry.Verdict = compare.Unsure
		}
		if e.Fault != nil {
			entry.Reason = e.Fault.Message
		}
		for _, entry.Edit = range e.Edits {
			edits = append(edits, entry)
		}
	}
	for _, edit := range p.Unreached {
		edits = append(edits, jsonEdit{Edit: edit, jsonEffect: jsonEffect{Verdict: compare.Same}, Unreached: true, jsonName: name})
	}
	summary = new(jsonProof)
	if j.Adds || j.Gap {
		summary.AddsUp = &j.Adds
	}
	if j.Whole != nil {
		summary.Whole = new(effectJSON(*j.Whole))
	}
	return edits, summary
}
