package result

import "slices"

// A Proof is the record of taking back the edits that one benchmark reaches.
type Proof struct {
	Package string `json:"package"`
	Name    string `json:"name"`
	Procs   int    `json:"procs"`

	Passes    []ProofPass `json:"passes,omitempty"`
	Whole     *Trial      `json:"whole,omitempty"`  // the head against the base
	Trials    []Trial     `json:"trials,omitempty"` // each edit is in one
	Unreached []Edit      `json:"unreached,omitempty"`
}

// Intact reports whether p has all the samples that its trials refer to.
func (p *Proof) Intact() bool {
	if p == nil {
		return false
	}
	lacks := func(t Trial) bool {
		if t.Pass < 0 || t.Pass >= len(p.Passes) || p.Passes[t.Pass].Benchmark == nil {
			return true
		}
		b := p.Passes[t.Pass].Benchmark
		uneven := func(r Round) bool { return len(r.Samples) != len(b.Outcomes) }
		return t.With < 0 || t.With >= t.Without || t.Without >= len(b.Outcomes) || slices.ContainsFunc(b.Rounds, uneven)
	}
	damaged := func(t Trial) bool { return len(t.Edits) == 0 || t.Without != 0 && lacks(t) }
	return !slices.ContainsFunc(p.Trials, damaged) && (p.Whole == nil || !lacks(*p.Whole))
}

// A ProofPass is the benchmark as one run of the loop measured it.
type ProofPass struct {
	Rules     Rules      `json:"rules"`
	Benchmark *Benchmark `json:"benchmark"`
}

// A Trial is some edits that were taken back together.
type Trial struct {
	Edits []Edit `json:"edits,omitempty"`
	Bond  Bond   `json:"bond,omitempty"`

	// With and Without are the sides of a pass that differ in the edits. If there are none, both are zero and Fault says why.
	Pass    int         `json:"pass"`
	With    int         `json:"with"`
	Without int         `json:"without"`
	Fault   *Diagnostic `json:"fault,omitempty"`
}

// A Bond is why edits were taken back together, or not from the head.
type Bond string

// The bonds.
const (
	Inseparable Bond = "inseparable" // they do not compile apart
	Pooled      Bond = "pooled"      // the search had no need to part them, or no time
	Needed      Bond = "needed"      // the head does not work without them, so they were taken back after the others
)

// An Edit is a declaration that differs between the base and the head, or a file that is not Go.
type Edit struct {
	Function string   `json:"function"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	With     []string `json:"with,omitempty"` // the declarations that it added or removed for its own use
}
