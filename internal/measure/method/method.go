// Package method holds the ways in which the sides of a round can share the machine.
// Each is a value that says when it is sound, takes a round, and checks itself as
// sampling goes on. To add one, implement Method and list it in Candidates.
package method

import (
	"context"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
)

// A Method measures one benchmark, and keeps what it learns of that. Where it is unsound,
// it says why in a user's words, and the loop starts again with the next.
type Method interface {
	Traits(t *Trial) Traits

	// Try finds out whether the method is sound, by pilot rounds of its own.
	Try(ctx context.Context, t *Trial) (unsound string, err error)

	// Round takes and records one round.
	Round(ctx context.Context, t *Trial, w Work) (result.Round, error)

	// Check follows each counted round, and may take rounds of its own.
	Check(ctx context.Context, t *Trial) (unsound string, err error)

	// Pending reports whether the check needs more rounds, in which case no verdict is
	// final. It also says why the method would be unsound if it got none.
	Pending(t *Trial) (open bool, unsound string)

	// Lengthen tells the method that counting starts again with longer samples, because of the long rounds.
	Lengthen(t *Trial) (unsound string)
}

// Candidates returns fresh values of the methods that subjects with the capabilities can
// serve, the most precise first. Turns, which serves all, is not among them.
func Candidates(can subject.Capabilities) (methods []Method) {
	if can.Pin && can.Coexist {
		methods = append(methods, new(SharedCore))
	}
	if can.Freeze && can.Coexist {
		methods = append(methods, new(Slices))
	}
	if can.Slice != nil && can.Coexist {
		methods = append(methods, new(SlicedLoad))
	}
	return methods
}

// Traits are what the loop must know of a method.
type Traits struct {
	Name      result.Method
	Placement Placement

	// OwnCount says that each sample is a process that finds its own iteration count.
	OwnCount bool

	// Steady says that the machine's swings cancel within each pair, so that a few pairs tell much.
	Steady bool

	// Length, if not zero, is how long the method wants a typical sample, in place of the plan's.
	Length time.Duration

	// Distorts, if not empty, says that long rounds check the method too, and is the reason to give if they disagree.
	Distorts string

	// Missed is the part of a sample's time that the method's clock does not see.
	Missed float64
}

// A Placement is how much of the machine a method's rounds need.
type Placement int

// The placements, in the order in which the loop serves them.
const (
	// BesideOthers is one core, while other benchmarks use the other cores.
	BesideOthers Placement = iota
	// OneCore is one core, while the others are idle.
	OneCore
	// WholeMachine is every core.
	WholeMachine
)

// Work is what each side does in one round.
type Work struct {
	Role   result.Role
	WarmUp []result.Request
	Sample result.Request

	// Shares, if not nil, is the part of each request's iterations that each side runs.
	Shares []float64
}

// A Finding is the state of a check that gathers evidence. Of several, the greatest holds.
type Finding int

// The findings.
const (
	Passed Finding = iota
	Open
	Failed
)

// FewestForCheck is the fewest counted rounds whose spread says enough for any check.
const FewestForCheck = 4

// unchecked is embedded by a method that needs no check as it goes.
type unchecked struct{}

func (unchecked) Check(context.Context, *Trial) (string, error) { return "", nil }
func (unchecked) Pending(*Trial) (bool, string)                 { return false, "" }
func (unchecked) Lengthen(*Trial) string                        { return "" }
