// Package history keeps results by commit, in a folder that can be committed or
// cached. Each run and each note is a file of its own, which never changes and is
// named for its content, so writers need no lock and branches merge without
// conflict. Package timeline says what the results mean.
//
// The tags in this package are a file format. Fields may be added. Any other change
// needs a new version, and testdata keeps a folder of each.
package history

import (
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// An Entry is what one run found of one commit.
type Entry struct {
	Run     string    `json:"run"` // its id, as tare report -list shows it
	Started time.Time `json:"started"`
	Tare    string    `json:"tare,omitempty"`
	Note    string    `json:"note,omitempty"`
	Commit  Commit    `json:"commit"`

	// Reference, if not nil, was measured together with the commit.
	Reference *Commit `json:"reference,omitempty"`

	// Backfill, if not empty, sums up what a backfill was asked to measure. It
	// ran the reference's benchmarks on both sides, where others run the commit's.
	Backfill string `json:"backfill,omitempty"`

	// Extra, if not nil, is the one benchmark function of the readings, which is not the commit's
	// own. Method then names its version, so that it is compared with no other.
	Extra *result.Extra `json:"extra,omitempty"`

	Machine     string `json:"machine,omitempty"`
	Go          string `json:"go,omitempty"`
	ReferenceGo string `json:"reference_go,omitempty"` // if it is not Go
	Method      string `json:"method,omitempty"`       // with any build flags, environment, arguments and settings

	// TypedMethod is Method without the arguments of tare.toml and the run's Settings. It
	// is empty if those were not recorded, and then Method has none of them either.
	TypedMethod string `json:"typed_method,omitempty"`

	Directions map[string]metric.Direction `json:"directions,omitempty"`

	// Failure says why there are no readings, such as that the commit does not build.
	Failure string `json:"failure,omitempty"`

	Readings []Reading `json:"-"` // those of one benchmark are together
}

// A Commit has all that a history needs to order and show it without a repository.
type Commit struct {
	Hash    string    `json:"hash"`
	Subject string    `json:"subject,omitempty"`
	Time    time.Time `json:"time"`
	Parents []string  `json:"parents,omitempty"`
	Depth   int       `json:"depth,omitempty"` // along first parents, from 1; zero if unknown
}

// A Benchmark names one leaf benchmark at one GOMAXPROCS.
type Benchmark struct {
	Package, Name string
	Procs         int
}

// A Reading is the result of one benchmark in one unit.
type Reading struct {
	*Benchmark
	Unit   string
	Code   Code
	Source uint32 // a digest of the commit's version of the benchmark; zero if unknown
	N      int    // samples, or pairs of them

	Value     float64 // the commit's mean
	Reference float64 // the reference's mean; NaN if it has none

	// Error is the standard error of Value, in the unit. With a reference it is that
	// of the difference, free of whatever scaled both sides alike. It is zero if the
	// samples did not vary.
	Error float64
}

// A Code says which version of a benchmark the two sides of a reading ran.
type Code byte

// The codes, as they are stored.
const (
	Same    Code = '=' // they have the same version, or there is one side
	Grafted Code = '+' // they have different ones, and both ran one of those
	Own     Code = '!' // each ran its own, so the two do not compare
)

// A Note is a remark on a commit, or on one run of it.
type Note struct {
	Written time.Time `json:"written"`
	Commit  Commit    `json:"commit"`
	Run     string    `json:"run,omitempty"`
	Text    string    `json:"text"`
}
