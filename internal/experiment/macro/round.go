package macro

import (
	"cmp"
	"slices"
	"time"

	"github.com/tare/tare/internal/format/scrape"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject/service"
)

// A window is the measured part of one start.
type window struct {
	*instance
	driver driver

	scraped *scrape.Snapshot // before it
	state   runtimeState     // likewise
	usage   service.Usage

	own        time.Duration // the CPU time that it used within its own slices
	cpu        time.Duration // and in all
	sent       outcome
	histograms []histogram
}

// round starts the sides afresh in an order, and returns their windows by side.
// With a slice, they run side by side and get the load in turn for that long,
// so that they meet the same states of the machine. Without, each runs alone.
func (t *trial) round(order []int, layout int, slice time.Duration) ([]*window, error) {
	windows := make([]*window, len(t.bench.Outcomes))
	if slice > 0 {
		return windows, t.together(windows, order, layout, slice)
	}
	for _, side := range order {
		if err := t.together(windows, []int{side}, layout, t.length); err != nil {
			return nil, err
		}
	}
	return windows, nil
}

func (t *trial) together(windows []*window, order []int, layout int, slice time.Duration) error {
	// Linking would disturb a side that is already up.
	for _, side := range order {
		if _, err := t.binary(t.shared.alive, side, layout); err != nil {
			return err
		}
	}
	var live []*window
	defer func() {
		for _, w := range live {
			w.stop()
		}
	}()
	for _, side := range order {
		in, err := t.start(side, layout)
		if err != nil {
			return err
		}
		windows[side] = &window{instance: in}
		live = append(live, windows[side])
	}
	each := func(step func(*window) error) error {
		for _, w := range live {
			if err := step(w); err != nil {
				return w.blame(err, "under load")
			}
		}
		return nil
	}
	for _, step := range []func(*window) error{(*window).warm, (*window).open} {
		if err := each(step); err != nil {
			return err
		}
	}
	for turns, until := slices.Clone(live), time.Duration(0); until < t.length; {
		until = min(until+slice, t.length)
		// A fixed order could fall in step with a ticker.
		t.random.Shuffle(len(turns), func(i, k int) { turns[i], turns[k] = turns[k], turns[i] })
		for _, w := range turns {
			w.advance(until)
		}
	}
	// Work that the last requests left behind belongs to them.
	time.Sleep(aftermath)
	for _, step := range []func(*window) error{(*window).close, (*window).review} {
		if err := each(step); err != nil {
			return err
		}
	}
	return nil
}

const aftermath = 20 * time.Millisecond

func (w *window) warm() (err error) {
	if w.driver, err = w.drive(w.trial.warmup, w.trial.length, nil); err != nil {
		return err
	}
	time.Sleep(aftermath)
	w.scraped, err = w.scrape()
	return err
}

func (w *window) open() (err error) {
	w.state, err = w.probe.read(w.alive)
	w.usage = w.service.Usage()
	return err
}

func (w *window) advance(until time.Duration) {
	before := w.service.Usage().CPU
	w.driver.until(until)
	w.own += w.service.Usage().CPU - before
}

// close makes the sample. It reads the service before the connections close.
func (w *window) close() error {
	usage := w.service.Usage()
	state, silence := w.probe.read(w.alive)
	sent, err := w.driver.finish()
	w.driver, w.sent = nil, sent
	if silence != nil {
		return silence
	}
	if err = cmp.Or(err, w.demand(sent)); err != nil {
		return err
	}
	s := sent.Sample
	w.cpu, w.trial.bench.Procs = usage.CPU-w.usage.CPU, state.procs
	s.CPU, s.PeakMemory = w.cpu, usage.Peak
	s.Collections, s.HeapGoal = int(state.collections-w.state.collections), state.goal
	// Set leaves out what a tool that gives no count makes infinite.
	requests := float64(sent.requests)
	s.Set(float64(state.bytes-w.state.bytes)/requests, metric.Bytes)
	s.Set(float64(state.allocations-w.state.allocations)/requests, metric.Allocs)
	if w.cpu > 0 {
		s.Set(w.cpu.Seconds()/requests, metric.CPUTime)
		s.Set(min(float64(state.collecting-w.state.collecting)/float64(w.cpu), 1), metric.CollectorShare)
	}
	if usage.Peak > 0 {
		s.Set(float64(usage.Peak), metric.PeakMemory)
	}
	return nil
}

// review adds what disturbs the service to find out.
func (w *window) review() error {
	if err := w.addMetrics(); err != nil {
		return err
	}
	state, err := w.rest()
	w.sent.Set(float64(state.heap), metric.LiveHeap)
	return err
}

func (w *window) stop() {
	if w.driver != nil {
		_, _ = w.driver.finish() // the round has failed already
	}
	w.instance.stop()
}

// rest returns the state of a service without load or garbage, once the
// goroutines that served the last connections have ended.
func (in *instance) rest() (runtimeState, error) {
	fewest := -1
	for range 20 {
		time.Sleep(aftermath / 2)
		state, err := in.probe.read(in.alive)
		if err != nil {
			return state, err
		}
		if fewest >= 0 && state.goroutines >= fewest {
			break
		}
		fewest = state.goroutines
	}
	return in.probe.read(in.alive, "collect")
}
