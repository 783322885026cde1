package experiment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/subject/gotest"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/workspace"
)

// listingFill is long enough to show the pace of a quick benchmark, and adds little to listing thousands.
const listingFill = 500 * time.Microsecond

// list finds the leaves of each side of a suite. Under a time limit it may find
// only some, and then the suite is not marked as listed.
func (j *job) list(ctx context.Context, s *suite) error {
	complete := true
	uses := new(gotest.Uses)
	fill := listingFill
	// With a fixed count, a benchmark's input may last for no more. A recording finds its own pace.
	if j.Method.Sampling.Iterations > 0 || j.hook == workspace.Recording {
		fill = 0
	}
	share := awake.Until(j.deadline) / 2 / time.Duration(len(s.parts))
	for i, p := range s.parts {
		if p == nil || p.Binary == nil {
			continue
		}
		p.binary = p.Binary
		limited, cancel := ctx, func() {}
		if j.MaxTime > 0 {
			limited, cancel = awake.WithTimeout(ctx, share)
		}
		key := cache.Key(slices.Concat([]string{"listing", fill.String(), p.binary.Hash, j.ws.Sides[i].Pattern.Text, strconv.Itoa(runtime.GOMAXPROCS(0))}, j.ws.Sides[i].Env, j.Selection.Args)...)
		p.binary.Fill, p.binary.FullCount, p.binary.Uses = fill, j.Method.Sampling.GoTestCount, uses.Side(i)
		listing, err := p.binary.List(limited, j.ws.Sides[i].Pattern, j.recall(key))
		cancel()
		p.listing, s.ImportPath = listing, cmp.Or(s.ImportPath, listing.Package)
		if err == nil && listing.Slow() {
			j.remember(key, listing)
		}
		maps.Copy(j.run.Rules.Directions, listing.Directions)
		maps.Copy(j.run.Rules.Directions, j.Method.Directions) // the user's word overrides the benchmarks'

		fault, failed := errors.AsType[*result.Outcome](err)
		switch {
		case failed:
			p.fault = fault
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			complete = false
		case err != nil:
			return err
		case p.binary.Hooked && listing.Startup == 0:
			p.fault = &result.Outcome{State: result.Skipped, Reason: "TestMain ran no benchmarks"}
		}
	}
	s.listed = complete
	return nil
}

// recall returns the listing cached under key, if any. Nothing rests on it being
// current: it only spares known leaves their first run.
func (j *job) recall(key string) (listing gotest.Listing) {
	path := filepath.Join(j.ws.Scratch, key)
	defer os.Remove(path)
	if j.ws.Cache.Get(key, path) {
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &listing) != nil {
			return gotest.Listing{}
		}
	}
	return listing
}

// remember caches a listing.
func (j *job) remember(key string, listing gotest.Listing) {
	path := filepath.Join(j.ws.Scratch, key)
	defer os.Remove(path)
	if data, err := json.Marshal(listing); err == nil && os.WriteFile(path, data, 0o644) == nil {
		j.ws.Cache.Put(key, path)
	}
}

// addUnlisted stands the top-level functions in for whatever was not listed, so
// that the report can name it.
func (s *suite) addUnlisted(procs int) {
	if s.listed {
		return
	}
	// Listing goes in order, so only the last function that it reached on
	// every side may have more leaves than were found.
	found := make(map[string]bool)
	for _, b := range s.benchmarks {
		function := benchname.Function(b.Name)
		found[function] = function == b.Name || function != benchname.Function(s.benchmarks[len(s.benchmarks)-1].Name)
		procs = b.Procs
	}
	for _, function := range s.Functions {
		if name := benchname.Short(function); !found[name] {
			outcomes := slices.Repeat([]result.Outcome{{State: result.Runs}}, len(s.parts))
			s.benchmarks = append(s.benchmarks, &result.Benchmark{
				Package: s.ImportPath, Name: name, Procs: procs, Outcomes: outcomes, End: result.Cut, Unlisted: true,
			})
		}
	}
}
