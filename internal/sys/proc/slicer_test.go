package proc

import (
	"context"
	"errors"
	"testing"
	"time"
)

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
		s.Resume(func(_ time.Time, length time.Duration) error {
			paused += length
			return nil
		})
	}
}
