package awake

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestGapsAreSuspensions(t *testing.T) {
	real := time.Unix(0, 0)
	c := newClock(func() time.Time { return real })
	for i, step := range []struct {
		gap       time.Duration
		beat      bool
		suspended time.Duration
	}{
		{longestGap, true, 0},
		{longestGap, true, 0},
		{time.Hour, false, time.Hour}, // whoever wakes first finds it
		{0, true, time.Hour},          // and it counts once
		{time.Minute, true, time.Hour + time.Minute},
	} {
		real = real.Add(step.gap)
		if got := c.read(step.beat).suspended; got != step.suspended {
			t.Errorf("step %d: suspended for %v, want %v", i, got, step.suspended)
		}
	}
}

func TestTimeoutIsToldFromCancellation(t *testing.T) {
	ctx, cancel := WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	<-ctx.Done()
	if !errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		t.Errorf("a timeout's cause is %v", context.Cause(ctx))
	}
	ctx, cancel = WithTimeout(t.Context(), time.Hour)
	cancel()
	if !errors.Is(context.Cause(ctx), context.Canceled) {
		t.Errorf("a cancellation's cause is %v", context.Cause(ctx))
	}
}
