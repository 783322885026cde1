package method

import (
	"context"

	"github.com/tare/tare/internal/result"
)

// Turns runs one side after another, unpinned, on the wall clock. It is sound for
// anything, and on a noisy machine the least precise.
type Turns struct {
	unchecked

	// AsGoTest makes each sample a process of its own that finds its iteration count,
	// exactly as under go test.
	AsGoTest bool
}

func (m Turns) Traits(*Trial) Traits {
	if m.AsGoTest {
		return Traits{Name: result.GoTest, Placement: WholeMachine, OwnCount: true}
	}
	return Traits{Name: result.Turns, Placement: WholeMachine}
}

func (Turns) Try(context.Context, *Trial) (string, error) { return "", nil }

func (m Turns) Round(ctx context.Context, t *Trial, w Work) (round result.Round, err error) {
	if t.Size.SlowWarmUp && !t.Processes.Exclusive {
		w, err = t.warmUp(ctx, true, w)
		if err != nil {
			return result.Round{}, err
		}
	}
	samples, err := t.run(ctx, false, w)
	if err != nil {
		return result.Round{}, err
	}
	return t.Record(result.Round{Role: w.Role, Method: m.Traits(t).Name, Clock: w.clock(), Samples: samples}), nil
}
