package awake

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestGapsAreSuspensions(t *testing.T) {
	start := time.Unix(0, 0)
	c, real := &clock{last: start}, start
	for _, step := range []struct{ gap, awake, suspended time.Duration }{
		{heartbeat, heartbeat, 0},
		{longestGap, heartbeat + longestGap, 0},
		{time.Hour + heartbeat, 2*heartbeat + longestGap, time.Hour},
		{heartbeat, 3*heartbeat + longestGap, time.Hour},
	} {
		real = real.Add(step.gap)
		now, suspended := c.read(func() time.Time { return real })
		if now.Sub(start) != step.awake || suspended != step.suspended {
			t.Errorf("after a gap of %v: awake %v, suspended %v; want %v and %v",
				step.gap, now.Sub(start), suspended, step.awake, step.suspended)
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
