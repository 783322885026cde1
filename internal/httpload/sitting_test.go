package httpload

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// sitInSlices is simulate for a Sitting, with an hour's rest after each slice.
func sitInSlices(t *testing.T, o Options, slice time.Duration, serve func()) (r *Result, dials int64) {
	w, dialed := simulatedWorld(&o, serve)
	s, err := sit(t.Context(), o, w)
	if err != nil {
		t.Fatal(err)
	}
	for until := slice; until <= o.Duration; until += slice {
		s.Until(until)
		time.Sleep(time.Hour)
	}
	return s.Close(), dialed.Load()
}

func TestSittingStopsItsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, dials := sitInSlices(t, Options{Workers: 4, Duration: time.Second, Warmup: time.Second}, 20*ms, taking(2*ms))
		within(t, "the count", r.Requests, 2000, 2000)
		within(t, "the rate", r.Rate(), 1999, 2001)
		within(t, "the slowest", r.Latency.Max(), 2*ms, 2*ms)
		within(t, "the connections", dials, 4, 4)
	})
}

// Slices must not cut a stall short.
func TestSittingKeepsAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served atomic.Int64
		var thaw atomic.Pointer[time.Time]
		thaw.Store(new(time.Time))
		r, _ := sitInSlices(t, Options{Rate: 100, Duration: 10 * time.Second}, 20*ms, func() {
			if served.Add(1) == 400 {
				thaw.Store(new(time.Now().Add(2 * time.Second)))
			}
			time.Sleep(max(time.Until(*thaw.Load()), 0) + ms/10)
		})
		within(t, "the count", r.Requests, 1000, 1000)
		within(t, "the rate", r.Rate(), 99.9, 100.1)
		within(t, "p99", r.Latency.Quantile(0.99), 1880*ms, 1920*ms)
		within(t, "p50", r.Latency.Quantile(0.5), ms/11, ms/9)
	})
}

// Nor may they drain the queue of an overloaded server.
func TestSittingKeepsAQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := Options{Rate: 500, Workers: 1, Duration: 3 * time.Second}
		whole, _ := simulate(t, o, taking(time.Second/300))
		sliced, _ := sitInSlices(t, o, 20*ms, taking(time.Second/300))
		within(t, "the mean wait", sliced.Wait.Mean(), whole.Wait.Mean(), whole.Wait.Mean())
		within(t, "the unsent", sliced.Unsent, max(whole.Unsent, 1), whole.Unsent)
	})
}

func TestSittingThinksAfterItsFirstReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := Options{Workers: 1, Think: 90 * ms, Duration: time.Second}
		r, _ := sitInSlices(t, o, time.Second, taking(10*ms))
		within(t, "the count", r.Requests, 10, 10)
	})
}
