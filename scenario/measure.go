package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tare/tare/internal/schedule"
	"github.com/tare/tare/internal/subject/drive"
	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/sys/awake"
)

// pollEvery is how often the benchmark's own goroutine looks at how far the workers have come.
const pollEvery = time.Millisecond

// measure sends the load for as long as package testing wants, and reports it.
func (l *local) measure(load drive.Load, op Operation) error {
	s := sit(l.stack.Alive, load, op, schedule.RealClock())
	defer s.cancel()
	if load.Warmup > 0 {
		s.begin(load.Warmup, 0)
		if err := l.await(s.until(schedule.Forever), load.Warmup+load.Patience()); err != nil {
			return err
		}
	}
	before := service.Total(l.measured)
	s.begin(0, 0)
	stopped := s.until(schedule.Forever)
	if err := l.loop(s.recorder, load.Patience()); err != nil {
		return err
	}
	after := service.Total(l.measured)
	s.cancel()
	if err := l.await(stopped, load.Patience()); err != nil {
		return err
	}
	tally, err := s.close()
	if err != nil {
		return err
	}
	return l.report(tally, before, after)
}

var (
	errStuck  = errors.New("an operation went on long after its Timeout; have it heed its context")
	errGaveUp = errors.New("the load was ended, since the benchmark had failed")
)

// await waits for the workers to stop.
func (l *local) await(stopped <-chan struct{}, limit time.Duration) error {
	ctx, cancel := awake.WithTimeout(l.stack.Alive, limit)
	defer cancel()
	select {
	case <-stopped:
		return l.stack.Alive.Err()
	case <-ctx.Done():
		return errStuck
	}
}

// loop takes a turn of b.Loop for each operation that ends. A benchmark that uses that is called only once.
// It gives up if none succeeds for too long, since the count was chosen for a service that was well.
func (l *local) loop(r *recorder, patience time.Duration) error {
	var succeeded int64
	lastSuccess := awake.Now()
	await := func(n int64) error {
		for ; r.ended.Load() < n; time.Sleep(pollEvery) {
			if latest := r.succeeded.Load(); latest > succeeded {
				succeeded, lastSuccess = latest, awake.Now()
			}
			stalled := awake.Since(lastSuccess) > patience
			switch {
			case l.b.Failed():
				return errGaveUp
			case l.stack.Alive.Err() != nil:
				return context.Cause(l.stack.Alive)
			case stalled && r.cause() == "":
				return errStuck
			case stalled:
				return fmt.Errorf("no operation succeeded for %v (%s)", patience, r.cause())
			}
		}
		return nil
	}
	for n := int64(1); l.b.Loop(); n++ {
		if err := await(n); err != nil {
			return err
		}
	}
	return nil
}

// report gives the metrics in the units of tare macro, as package testing spells them.
func (l *local) report(t *drive.Tally, before, after service.Usage) error {
	if t.Failed == t.Requests {
		return fmt.Errorf("no operation succeeded (%s)", t.Cause)
	}
	if t.Failed > 0 {
		l.b.Logf("%d of %d operations failed (%s)", t.Failed, t.Requests, l.runtime.Scrub(t.Cause))
	}
	requests := float64(t.Requests)
	l.b.ReportMetric(float64(t.Latency.Mean()), "ns/op")
	for _, percent := range []float64{50, 90, 95, 99} {
		l.b.ReportMetric(float64(t.Latency.Quantile(percent/100)), fmt.Sprint("ns/p", percent))
	}
	l.b.ReportMetric(float64(t.Requests-t.Failed)/l.b.Elapsed().Seconds(), "req/s")
	l.b.ReportMetric(float64(t.Failed)/requests, "failed/req")
	if after.CPU > before.CPU {
		l.b.ReportMetric(float64(after.CPU-before.CPU)/requests, "cpu-ns/op")
	}
	if after.Peak > 0 {
		l.b.ReportMetric(float64(after.Peak), "peak-RSS-B")
	}
	for _, step := range t.Steps {
		if step.Failed < step.Requests {
			l.b.ReportMetric(float64(step.Latency.Mean()), step.Name+"-ns/op")
			l.b.ReportMetric(float64(step.Latency.Quantile(0.99)), step.Name+"-ns/p99")
		}
	}
	return nil
}
