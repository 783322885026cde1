package latency

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestLapsCrossGoroutines(t *testing.T) {
	const count = 2000
	start := Now()
	s := NewStopwatch(count)
	laps := make(chan int32)
	var starters, stoppers sync.WaitGroup
	for range 4 {
		starters.Go(func() {
			for lap := s.Start(); lap >= 0; lap = s.Start() {
				laps <- lap
				laps <- lap // two goroutines race to stop it
			}
		})
		stoppers.Go(func() {
			for lap := range laps {
				s.Stop(lap)
				if lap%500 == 0 {
					s.Histogram(3)
				}
			}
		})
	}
	s.Wait()
	end, spans, durations := Now(), s.Spans(), s.Durations()
	starters.Wait()
	close(laps)
	stoppers.Wait()

	if len(spans) != count || !slices.Equal(spans, s.Spans()) || s.Distribution().Count() != count || s.WaitContext(t.Context()) != nil {
		t.Fatalf("%d spans, or they changed after Wait", len(spans))
	}
	for i, span := range spans {
		if span.Start < start-time.Microsecond || span.Finish > end+time.Microsecond || span.Duration() != durations[i] || durations[i] < 0 {
			t.Fatalf("lap %d is %+v, or %v, between %v and %v", i, span, durations[i], start, end)
		}
	}
}

func TestLapStoppedTwiceOrNever(t *testing.T) {
	s := NewStopwatch(4)
	twice, never := s.Start(), s.Start()
	s.Stop(twice)
	first := s.Durations()
	time.Sleep(time.Millisecond)
	for _, lap := range []int32{twice, twice, twice, -1, 2, 4, 99} {
		s.Stop(lap)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := s.WaitContext(ctx)
	if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "2 did not start and 1 did not stop") {
		t.Errorf("got %v", err)
	}
	if len(first) != 1 || !slices.Equal(first, s.Durations()) {
		t.Errorf("%v became %v", first, s.Durations())
	}

	for range 3 {
		s.Stop(s.Start())
	}
	s.Stop(never)
	if err := s.WaitContext(ctx); err != nil || len(s.Durations()) != 4 {
		t.Errorf("%v: %v", s.Durations(), err)
	}
}

func TestStopwatchTSC(t *testing.T) {
	s := NewStopwatchTSC(1)
	before := TSC()
	lap := s.Start()
	time.Sleep(time.Millisecond)
	s.Stop(lap)
	s.Wait()
	span, nanos := s.Spans()[0], s.ApproxDurations()[0]
	if span.Count() <= 0 || span.Count() > TSCSince(before) || span.ApproxDuration() != nanos || s.Float64s()[0] != float64(span.Count()) || s.Histogram(1).P50 != float64(nanos) {
		t.Errorf("%+v is %v, or %v ticks", span, nanos, s.Float64s())
	}
	if s.Unit() != "tsc" {
		t.Errorf("its unit is %s", s.Unit())
	}
}
