package result

// A Gate holds what a gate needs to know of a run, beyond its samples and budgets.
// In a check, the first pass holds it for them all.
type Gate struct {
	BudgetEdits []BudgetEdit `json:"budget_edits,omitempty"`
	Acceptances []Acceptance `json:"acceptances,omitempty"`
}

// A BudgetEdit is a budget that differs between the base's tare.toml and head's.
type BudgetEdit struct {
	Base *Budget `json:"base"` // nil if head added it
	Head *Budget `json:"head"` // nil if head removed it
}

// An Acceptance lets some benchmarks or scenarios break their max-change in one check.
type Acceptance struct {
	Pattern string `json:"pattern"` // as for -bench
	Reason  string `json:"reason"`
	Commit  string `json:"commit,omitempty"`  // whose trailer it is; empty for a flag
	Problem string `json:"problem,omitempty"` // why it accepts nothing, if it is malformed
}

// IsCheck reports whether tare check made r. It has no budgets if head removed them all.
func (r *Run) IsCheck() bool { return len(r.Budgets)+len(r.BudgetEdits) > 0 }
