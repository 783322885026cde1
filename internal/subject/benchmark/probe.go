package benchmark

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/workspace/reach"
)

// A Probe hears which counters the processes of a binary pass, and which files they use.
// Only one of those may be alive at a time.
type Probe struct {
	Survey reach.Survey

	// These are of the last run: how far into it a counter was last passed for the first
	// time, and how long it spent in edited functions, if its request had TimeEdits.
	Latest, Edited time.Duration
}

// probeVariable in its environment makes a hooked binary say "saw".
const probeVariable = "TARE_PROBE=1"

// A watcher follows one process for a Probe.
type watcher struct {
	*Probe
	dir     string   // its working directory
	running []string // the benchmarks that it is within
	started bool     // it has reached one
	saw     event
}

// end files the last "saw" under its owner, which the event that follows it shows.
func (w *watcher) end(e event) {
	s := reach.Stretch{Counters: w.saw.counters}
	switch {
	case e.verb == "ran":
		s.Owner, w.running = e.name, w.running[:len(w.running)-1]
		w.Latest, w.Edited = w.saw.latest, w.saw.edited
	case len(w.running) > 0:
		s.Owner = w.running[len(w.running)-1]
	case w.started:
		s.Owner = e.name // only what earlier ones left running, which it will meet too
	}
	w.started = true
	for _, touch := range w.saw.touches {
		kind, path, _ := strings.Cut(touch, " ")
		if !filepath.IsAbs(path) {
			path = filepath.Join(w.dir, path)
		}
		if kind == "chdir" {
			w.dir = path
		} else {
			s.Files = append(s.Files, reach.Touch{Kind: kind, Path: path})
		}
	}
	w.Survey = append(w.Survey, s)
}

// A Surveyed is a listing, and what a Probe heard meanwhile.
type Surveyed struct {
	Listing
	Survey reach.Survey
}

// Survey is List for a binary that was built with counters.
func (b *Binary) Survey(ctx context.Context, pattern benchname.Pattern) (Surveyed, error) {
	probed := *b
	probed.Probe = new(Probe)
	listing, err := probed.List(ctx, pattern, Listing{})
	if err == nil && (!probed.Hooked || listing.Startup == 0) {
		err = errors.New("its TestMain runs no benchmark in its own process")
	}
	return Surveyed{listing, probed.Probe.Survey}, err
}
