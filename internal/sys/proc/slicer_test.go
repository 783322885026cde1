package proc

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestOverlap(t *testing.T) {
	for other, want := range map[Interval]time.Duration{{0, 5}: 0, {5, 7}: 2, {12, 3}: 3, {18, 9}: 2, {25, 5}: 0, {0, 99}: 10} {
		if got := (Interval{10, 10}).Overlap(other); got != want {
			t.Errorf("%v: %d, want %d", other, got, want)
		}
	}
}

func TestOnlySlicesCountTowardTimeout(t *testing.T) {
	const timeout, nobody = 50 * time.Millisecond, -1
	hung := errors.New("hung")
	s := NewSlicer(timeout, hung)
	began := time.Now()
	var paused time.Duration
	for {
		ctx, end, cancel := s.Limit(t.Context(), timeout/4)
		defer cancel()
		select {
		case <-end:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			ran := time.Since(began) - paused
			if context.Cause(ctx) != hung || ran < timeout {
				t.Errorf("after running for %v: %v", ran, context.Cause(ctx))
			}
			return
		}
		s.Pause(nobody)
		time.Sleep(timeout)
		s.Resume(func(pause Interval) error {
			paused += pause.Length
			return nil
		})
	}
}
