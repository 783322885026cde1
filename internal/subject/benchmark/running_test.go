package benchmark

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject"
	"github.com/tare/tare/internal/sys/proc"
)

// exercisePauses checks that a paused sample stands still, and that the pauses, which fall
// both while its timer runs and while it does not, are in none of its times.
func exercisePauses(t *testing.T, b *Binary) {
	const n, sleep = 40, 2 * time.Millisecond
	path := filepath.Join(t.TempDir(), "count")
	counting := *b
	counting.Env = append(slices.Clone(b.Env), "ODD_COUNT="+path)
	p := counting.Process([]string{"BenchmarkCount"}, nil)
	defer p.Close(t.Context())
	count := func() int {
		data, _ := os.ReadFile(path)
		return len(data)
	}
	start := func(n int) subject.Running {
		r, err := p.Start(t.Context(), "BenchmarkCount", result.Request{N: n})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}

	pauses := b.Hooked && proc.CanFreeze
	if pauses {
		abandoned := start(1e6)
		if done, err := abandoned.Advance(t.Context(), sleep); done || err != nil {
			t.Fatalf("a million iterations: done %t, %v", done, err)
		}
		if _, err := abandoned.Sample(); err == nil {
			t.Error("a sample that is not done has a result")
		}
	}
	r := start(n)
	began := time.Now()
	var paused time.Duration
	for {
		done, err := r.Advance(t.Context(), 5*sleep)
		if err != nil {
			t.Fatal(err)
		}
		if done {
			break
		}
		pausedAt, before := time.Now(), count()
		time.Sleep(15 * sleep)
		// A write that had begun may end.
		if count() > before+1 {
			t.Errorf("while paused it went from %d to %d", before, count())
		}
		paused += time.Since(pausedAt)
	}
	most := time.Since(began) - paused
	s, err := r.Sample()
	if err != nil || s.N != n || count() != n || pauses != (paused > 0) {
		t.Fatalf("counted %d, paused for %v, and gave %+v, %v", count(), paused, s, err)
	}
	if s.Wall <= 0 || s.Wall > s.Total || s.Total > most || s.Values["sec/op"]*n > most.Seconds() {
		t.Errorf("it ran for at most %v, and gave %+v", most, s)
	}
	if s.Values["allocs/op"] >= 0.5 {
		t.Errorf("%v allocs/op", s.Values["allocs/op"])
	}
}

func TestOnlySlicesCountTowardTimeout(t *testing.T) {
	if !proc.CanFreeze {
		t.Skip("no process can be paused here")
	}
	t.Parallel()
	_, b := open(t, true)
	b.Timeout = 5 * time.Second
	p := b.Process([]string{"BenchmarkHang"}, nil)
	defer p.Close(t.Context())
	r, err := p.Start(t.Context(), "BenchmarkHang", result.Request{N: 1})
	var ran time.Duration
	for err == nil {
		began := time.Now()
		_, err = r.Advance(t.Context(), b.Timeout/4)
		ran += time.Since(began)
		time.Sleep(b.Timeout / 10)
	}
	if err.Error() != "hung: no result after 5s" || ran < b.Timeout*99/100 {
		t.Errorf("after running for %v: %v", ran, err)
	}
}
