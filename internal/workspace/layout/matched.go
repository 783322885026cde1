package layout

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A Match links the sides of a comparison in layouts that give each function the
// same address on all of them. The luck of a layout then cancels in each pair.
//
// That takes a linker of tare's own. Where that cannot be had, the layouts are
// those of Shuffle, which match only until a function is added or grows.
type Match struct {
	Binaries []*gocmd.Binary // each can be linked again
	Cache    *cache.Cache

	// Memory is the bytes that linkers may keep between layouts, which makes each quicker.
	Memory uint64

	// Patience is how many seeds go unmatched before it is worth building a linker
	// that the cache lacks: a large change is settled by then.
	Patience int

	// Building is told of a linker being built for a version of Go, and Failed,
	// once, why the layouts cannot be matched.
	Building func(version string)
	Failed   func(error)

	mu        sync.Mutex
	seeds     []int
	decided   bool
	arrangers []*arranger // by binary
	plan      *plan       // nil while layouts go unmatched
}

// Layout returns the path of one of the binaries in the layout of a seed.
func (m *Match) Layout(ctx context.Context, b *gocmd.Binary, seed int) (string, error) {
	if plan := m.planFor(ctx, seed); plan != nil {
		i := slices.Index(m.Binaries, b)
		return m.arrangers[i].layout(ctx, plan, i, seed, m.Cache)
	}
	return Shuffle(ctx, b, seed, false, m.Cache)
}

// Close ends the linkers that are waiting for more work. A nil Match has none.
func (m *Match) Close() {
	if m != nil {
		for _, a := range m.arrangers {
			a.stop()
		}
	}
}

func (m *Match) planFor(ctx context.Context, seed int) *plan {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.decided || slices.Contains(m.seeds, seed) {
		return m.plan
	}
	m.seeds = append(m.seeds, seed)
	differ := slices.ContainsFunc(m.Binaries, func(b *gocmd.Binary) bool { return b.Hash != m.Binaries[0].Hash })
	unbuilt := slices.ContainsFunc(m.Binaries, func(b *gocmd.Binary) bool {
		_, ok := cachedLinker(b.Link.Go, m.Cache)
		return !ok
	})
	if !differ || unbuilt && len(m.seeds) <= m.Patience {
		return nil
	}
	m.decided = true
	if err := m.survey(ctx); err != nil && ctx.Err() == nil {
		m.Failed(err)
	}
	return m.plan
}

// survey makes the plan.
func (m *Match) survey(ctx context.Context) error {
	// A linker that stays never collects, and takes up to this many times its binary's size.
	const linkerGrowth = 25
	var size uint64
	for _, b := range m.Binaries {
		size += uint64(b.Size)
	}
	for _, b := range m.Binaries {
		l, ok := cachedLinker(b.Link.Go, m.Cache)
		if !ok {
			m.Building(b.GoVersion)
			if err := buildLinker(ctx, b.Link.Go, l, m.Cache); err != nil {
				return err
			}
		}
		a, err := newArranger(l, b, size*linkerGrowth <= m.Memory)
		if err != nil {
			return err
		}
		m.arrangers = append(m.arrangers, a)
	}
	functions := make([][]function, len(m.Binaries))
	var surveys errgroup.Group
	for i, a := range m.arrangers {
		surveys.Go(func() (err error) {
			functions[i], err = a.survey(ctx)
			return err
		})
	}
	if err := surveys.Wait(); err != nil {
		return err
	}
	m.plan = newPlan(functions...)
	return nil
}
