// Package result is the one data model of tare: everything that a run
// observed, with each sample's order, pairing and origin. Verdicts are not part
// of it; package compare derives them.
//
// A Run is stored as JSON, so the tags in this package are a file format.
// Fields may be added. Any other change needs a new Version and a migration.
package result

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/secret"
)

// Version is the version of the stored form of a Run. Version 2 added Round.Clock, without
// which a reader would take the wrong times. The samples of version 1 need no migration.
const Version = 2

// A Run is one invocation of a measuring command.
type Run struct {
	Version    int          `json:"version"`
	Tare       string       `json:"tare"` // the version of tare that measured
	Command    []string     `json:"command"`
	Args       []string     `json:"args,omitempty"` // for the benchmarks or the program, from Command or tare.toml
	Title      string       `json:"title"`          // what was compared with what
	Note       string       `json:"note,omitempty"`
	Started    time.Time    `json:"started"`
	Seconds    float64      `json:"seconds"`
	Seed       uint64       `json:"seed,string"` // of layouts, orders and sample lengths
	Machine    Machine      `json:"machine"`
	Sides      []Side       `json:"sides"` // the base, then each head
	Rules      Rules        `json:"rules"`
	Benchmarks []*Benchmark `json:"benchmarks"`
	Remarks    []string     `json:"remarks,omitempty"` // what a reader should know about how the sides were made
	Warnings   []Diagnostic `json:"warnings,omitempty"`
	Broken     bool         `json:"broken,omitempty"` // a head failed its tests or its TestMain, or is a program that failed

	Dependencies []Dependency `json:"dependencies,omitempty"`
	Extras       []Extra      `json:"extras,omitempty"`

	// GraftedWorktree says that the working tree's benchmarks took the place of the sides' own, even if Command did not ask for that.
	GraftedWorktree bool `json:"grafted_worktree,omitempty"`

	// Rivals says that the sides are different benchmarks. Each of Benchmarks bears the base's name.
	Rivals bool `json:"rivals,omitempty"`

	// Relinks says that whatever was compared had many layouts, even if that was nothing.
	Relinks bool `json:"relinks,omitempty"`

	// Folder is the working directory, with slashes, from the top of the repository. It is empty at the top, and outside one.
	Folder string `json:"folder,omitempty"`

	// Unbenchmarked holds the sites of the last head that no benchmark ran, in order, even those
	// within others. It is nil, and not empty, if the run did not look for them.
	Unbenchmarked []Site `json:"unbenchmarked,omitzero"`

	// Continued holds the command line of each later run that added samples to this one.
	Continued [][]string `json:"continued,omitempty"`

	// Settings are what else decides what was measured, such as -stdin or an inherited
	// GOGC, each as name=value. They are nil, and not empty, if they were not recorded.
	Settings []string `json:"settings,omitzero"`

	Services []*Service `json:"services,omitempty"` // one for each benchmark that is a scenario

	// Explanation is the stored form of what tare why found, if it was asked, and Proofs the samples of its -prove.
	Explanation json.RawMessage `json:"explanation,omitempty"`
	Proofs      []*Proof        `json:"proofs,omitempty"`

	Shard *Shard `json:"shard,omitempty"` // nil unless this is one machine's part

	// A check may need several passes, each a run with the budgets that it
	// serves. The first holds the others.
	Budgets  []Budget `json:"budgets,omitempty"`
	More     []*Run   `json:"more,omitempty"`
	Strict   bool     `json:"strict,omitempty"`   // a limit that is not settled fails
	Stopped  string   `json:"stopped,omitempty"`  // why it ended before its last pass did
	Narrowed bool     `json:"narrowed,omitempty"` // -bench left out some of what the budgets name

	// A run of a range of commits has the range's ends as its sides, and no benchmarks. More has a
	// pass for each commit, oldest first, with that as its head.
	Range     bool        `json:"range,omitempty"`
	Merge     bool        `json:"merge,omitempty"`      // of such a pass: its commit is a merge
	SteppedTo bool        `json:"stepped_to,omitempty"` // its base is an earlier commit, since the parent does not build
	Omitted   *Diagnostic `json:"omitted,omitempty"`    // why it has no benchmarks

	Gate
}

// Warn adds a warning to r, once.
func (r *Run) Warn(code, message, remedy string) {
	r.Warnings = distinct.Append(r.Warnings, Diagnostic{Code: code, Message: message, Remedy: remedy})
}

// Hide removes from r the secrets that are known, and adds to those the ones in its
// own command line, arguments and sides.
func (r *Run) Hide(known *secret.Set) {
	for _, pass := range r.Passes() {
		known.AddCommand(pass.Command)
		for _, words := range pass.Continued {
			known.AddCommand(words)
		}
		known.AddWords(pass.Args)
		known.AddWords(pass.Settings)
		for _, side := range pass.Sides {
			known.AddEnv(side.Env)
			known.AddWords(side.Flags)
		}
	}
	known.Fields(r)
}

// OnlyExplains reports whether r is a run of tare why, which has no samples to compare.
func (r *Run) OnlyExplains() bool { return r.Explanation != nil && len(r.Benchmarks) == 0 }

// NamesHeads reports whether a verdict must say which head it is on.
func (r *Run) NamesHeads() bool { return len(r.Sides) > 2 || r.Rivals }

// Passes returns r, and the runs that it holds.
func (r *Run) Passes() []*Run { return append([]*Run{r}, r.More...) }

// Direction returns the way in which a unit improves, if any pass knows.
func (r *Run) Direction(unit string) (d metric.Direction) {
	for _, pass := range r.Passes() {
		d = cmp.Or(d, pass.Rules.Metric(unit).Better)
	}
	return d
}

// A Shard says which part of a whole a run is.
type Shard struct {
	Index     int    `json:"index"` // from 1
	Count     int    `json:"count"`
	Plan      string `json:"plan"`      // a digest of which part has which benchmark
	Positions []int  `json:"positions"` // of its benchmarks, among all

	// Elsewhere marks an empty pass of a check, which another part measures whole.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// Rules are what turns samples into verdicts.
type Rules struct {
	// Tolerance is the largest change, as a fraction, that can be called the same.
	Tolerance float64 `json:"tolerance"`
	// Family is the number of comparisons, one for each benchmark and head,
	// that share the report's confidence. It is fixed before sampling starts, and
	// leaves out the parts of a scenario, which share in that one's.
	Family int `json:"family"`
	// Directions holds those that the user or the benchmarks declared, by unit.
	Directions map[string]metric.Direction `json:"directions,omitempty"`
}

// Metric returns the metric of a tidy unit, with the direction that was declared for it, if any.
func (r Rules) Metric(unit string) metric.Metric {
	m := metric.Of(unit)
	if declared, ok := r.Directions[unit]; ok {
		m.Better = declared
	}
	return m
}
