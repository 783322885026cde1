package latency

import (
	"math"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

// TestClocksKeepTime holds each clock between readings of package time, which
// no load on the machine can upset.
func TestClocksKeepTime(t *testing.T) {
	trusted, _ := newClocks(counterIsInvariant(), true)
	untrusted, tsc := newClocks(counterIsInvariant(), false)
	_, varying := newClocks(false, true)
	if untrusted.counter || varying.counter || trusted.counter != counterIsInvariant() || tsc.counter != counterIsInvariant() {
		t.Errorf("the counter is used by: trusted %t, untrusted %t, its TSC variants %t, varying %t", trusted.counter, untrusted.counter, tsc.counter, varying.counter)
	}
	for name, now := range map[string]func() time.Duration{
		"counter":   func() time.Duration { return trusted.instant(trusted.read()) },
		"monotonic": func() time.Duration { return untrusted.instant(untrusted.read()) },
		"Now":       Now,
		"TSC":       func() time.Duration { return TSC().ApproxDuration() },
	} {
		before, start, innerStart := time.Now(), now(), time.Now()
		time.Sleep(20 * time.Millisecond)
		least, got, most := time.Since(innerStart), now()-start, time.Since(before)
		slack := most / 200
		if runtime.GOOS == "windows" {
			slack += 16 * time.Millisecond // the step of package time
		}
		if got < least-slack || got > most+slack {
			t.Errorf("%s measured %v, between %v and %v", name, got, least, most)
		}
	}
	if Overhead() <= 0 || NowPrecision() < 1 || TSCSupported() && (TSCOverhead() < 0 || RDTSC() == 0 || RDTSCP() == 0) {
		t.Errorf("overhead %v or %d ticks, precision %v", Overhead(), TSCOverhead(), NowPrecision())
	}
	if hour := Count(float64(time.Hour) / tscClock().nanos); (-hour).ApproxDuration().Round(time.Millisecond) != -time.Hour {
		t.Errorf("minus an hour of ticks is %v", (-hour).ApproxDuration())
	}
}

func TestCalibrate(t *testing.T) {
	for _, test := range []struct {
		name    string
		counter func(nanos float64) float64
		want    float64
	}{
		{"3 GHz", func(t float64) float64 { return 3 * t }, 1. / 3},
		{"24 MHz", func(t float64) float64 { return 0.024 * t }, 1 / 0.024},
		{"one jump", func(t float64) float64 { return 3*t + 1e6*min(math.Floor(t/3e6), 1) }, 1. / 3},
		{"speeding up", func(t float64) float64 { return t * t / 1e7 }, 0},
		{"stuck", func(float64) float64 { return 7 }, 0},
		{"backwards", func(t float64) float64 { return -t }, 0},
		{"1 kHz", func(t float64) float64 { return t / 1e6 }, 0},
	} {
		// One reading in ten is interrupted.
		rng := rand.New(rand.NewPCG(1, 2))
		var now float64
		pass := func() float64 {
			now += 25
			if rng.IntN(10) == 0 {
				now += 20_000
			}
			return now
		}
		got, ok := calibrate(func() int64 { return int64(test.counter(pass())) }, pass, func() { now += 2e6 })
		if ok != (test.want > 0) || math.Abs(got-test.want) > test.want/1e4 {
			t.Errorf("%s: got %v, %t; want %v", test.name, got, ok, test.want)
		}
	}
}

func TestStep(t *testing.T) {
	for want, laps := range map[int64][]int64{
		24:     {49, 49, 73, 74, 98, 122, 123, 9001},
		2:      {30, 32, 36, 34},
		1:      {30, 31, 32, 33, 34, 40},
		100000: {0, 0, 100000},
	} {
		if got := step(laps); got != want {
			t.Errorf("%v: got %d, want %d", laps, got, want)
		}
	}
}

func TestWarning(t *testing.T) {
	for _, test := range []struct {
		clock clock
		lap   time.Duration
		warns bool
	}{
		{clock{nanos: 0.5, overhead: 50, resolution: 1}, 90, true},
		{clock{nanos: 0.5, overhead: 50, resolution: 1}, 110, false},
		{clock{nanos: 100, overhead: 0.2, resolution: 1}, 300, true},
	} {
		if got := test.clock.warning(distributionOf(test.lap)); strings.Contains(got, "too short") != test.warns {
			t.Errorf("%+v: %q", test, got)
		}
	}
}

// TestImport checks what importing the package brings, and that it runs nothing.
func TestImport(t *testing.T) {
	for _, system := range []string{"linux", "windows"} {
		list := exec.Command("go", "list", "-deps", "-f", "{{if and .DepOnly (not .Standard)}}{{.ImportPath}}{{end}}")
		list.Env = append(list.Environ(), "GOOS="+system)
		out, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		for path := range strings.FieldsSeq(string(out)) {
			if !strings.HasPrefix(path, "golang.org/x/sys/") {
				t.Errorf("on %s the package imports %s", system, path)
			}
		}
	}
	assembly, err := exec.Command("go", "build", "-gcflags=-S").CombinedOutput()
	if err != nil || !strings.Contains(string(assembly), "latency.Now STEXT") {
		t.Fatalf("no listing: %v", err)
	}
	if strings.Contains(string(assembly), "tare/latency.init") {
		t.Error("the package has code that runs at import")
	}
}
