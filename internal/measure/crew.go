package measure

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tare/tare/internal/result"
)

// A crew is one process for each side, all in the same layout.
type crew struct {
	trials    []*trial // of one group
	layout    int
	core      int // that the sides share, if they do
	exclusive bool
	processes []Process // by side; nil for one that has nothing to run

	waitedInVain atomic.Bool // a side ran out of patience
}

func openCrew(ctx context.Context, how Opening, trials []*trial) (*crew, error) {
	g := trials[0].group
	c := &crew{trials: trials, layout: how.Layout, processes: make([]Process, len(g.Subjects))}
	c.exclusive = g.Exclusive || how.InOrder || trials[0].apart
	work := make([][]*result.Benchmark, len(g.Subjects))
	var sides []int
	for _, t := range trials {
		for _, side := range t.sides() {
			if work[side] == nil {
				sides = append(sides, side)
			}
			work[side] = append(work[side], t.bench)
		}
	}
	// Opening links but starts nothing, so even exclusive sides may do it at once.
	errs := c.each(sides, true, func(side int) (err error) {
		c.processes[side], err = g.Subjects[side].Open(ctx, how, work[side])
		return err
	})
	return c, errors.Join(errs...)
}

// each calls do for the sides, in order or all at once, and returns the errors by side.
func (c *crew) each(sides []int, together bool, do func(side int) error) []error {
	errs := make([]error, len(c.processes))
	var wg sync.WaitGroup
	for _, side := range sides {
		if together {
			wg.Go(func() { errs[side] = do(side) })
		} else {
			errs[side] = do(side)
		}
	}
	wg.Wait()
	return errs
}

// seek brings the sides to b, unless they cannot all be there at once.
func (c *crew) seek(ctx context.Context, b *result.Benchmark, sides []int) []error {
	if c.exclusive {
		return nil
	}
	return c.each(sides, true, func(side int) error { return c.processes[side].Seek(ctx, b) })
}

// A manner is how the sides run the requests of one round.
type manner struct {
	together bool  // at once, as they must be if they are asked to get set
	nice     []int // by side, if not nil

	// shares, if not nil, is the part of each request's iterations that each side runs.
	shares []float64

	// patience is how long a side that is set waits for the others. They may be
	// waiting for a lock that it took in its set-up.
	patience time.Duration
}

// sample runs the requests on each side and keeps the sample from the last.
// Those before it warm up.
func (c *crew) sample(ctx context.Context, b *result.Benchmark, sides []int, how manner, requests ...result.Request) ([]*result.Sample, []error) {
	samples := make([]*result.Sample, len(c.processes))
	var arrivals atomic.Int32
	all := make(chan struct{})
	errs := c.each(sides, how.together && !c.exclusive, func(side int) (err error) {
		// A side that ends before it is set must not keep the others waiting.
		arrive := sync.OnceFunc(func() {
			if int(arrivals.Add(1)) == len(sides) {
				close(all)
			}
		})
		defer arrive()
		if c.exclusive {
			defer c.processes[side].Close(ctx)
		}
		for _, request := range requests {
			if how.nice != nil {
				request.Nice = how.nice[side]
			}
			if how.shares != nil {
				request = shareOf(request, how.shares[side])
			}
			request.Set = func() {
				arrive()
				select {
				case <-all:
				case <-time.After(how.patience):
					c.waitedInVain.Store(true)
				}
			}
			if samples[side], err = c.processes[side].Run(ctx, b, request); err != nil {
				break
			}
		}
		return err
	})
	return samples, errs
}

func shareOf(r result.Request, share float64) result.Request {
	r.N = int(math.Ceil(float64(r.N) * share))
	return r
}

func (c *crew) close(ctx context.Context) {
	var wg sync.WaitGroup
	for _, p := range c.processes {
		if p != nil {
			wg.Go(func() { p.Close(ctx) })
		}
	}
	wg.Wait()
}
