package benchtest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"testing"
	"time"
)

const childVariable = "BENCHTEST_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "benchtest")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv(cacheVariable, dir)
	// The examples' benchmarks need not take a second each.
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() == "" {
		flag.Set("test.benchtime", "100x")
	}
	m.Run()
}

// child returns this program, set to run what would fail or hang in it.
func child(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), childVariable+"=1")
	return cmd
}

func onlyInChild(tb testing.TB) {
	if os.Getenv(childVariable) == "" {
		tb.Skip("another test runs this")
	}
}

func TestChildCases(t *testing.T)      { onlyInChild(t); Run(t, cases) }
func BenchmarkChildCases(b *testing.B) { onlyInChild(b); Run(b, cases) }

func cases(b *B) {
	b.Run("outer", func(b *B) {
		b.Run("inner", func(b *B) {
			b.ReportAllocs()
			b.SetBytes(1)
			turns := 0
			for b.Loop() {
				b.StopTimer()
				sink = new([64]byte)
				b.StartTimer()
				turns++
			}
			b.ReportMetric(float64(3*turns)/float64(b.N()), "things/op")
			b.Logf("%d turns, benchmarking %t", turns, b.Benchmarking())
		})
	})
	b.Run("wrong", func(b *B) {
		for b.Loop() {
		}
		b.Error("wrong result")
	})
	b.Run("none", func(b *B) {})
	b.Run("break", func(b *B) {
		for b.Loop() {
			break
		}
	})
	b.Run("twice", func(b *B) {
		for range 2 {
			for b.Loop() {
			}
		}
	})
	b.Run("skip", func(b *B) { b.Skip("skipped") })
	b.Run("allocs", func(b *B) {
		MaxAllocs(b, 0, func() { sink = new([64]byte) })
		for b.Loop() {
		}
	})
}

func TestRun(t *testing.T) {
	both := []string{`benchtest_test.go:\d+: wrong result`, "has no loop", "left its loop", "second loop", `SKIP: \w+/skip`}
	for _, test := range []struct{ args, want []string }{
		{[]string{"-test.run=TestChildCases"}, []string{"1 turns, benchmarking false", "PASS: TestChildCases/outer/inner"}},
		{[]string{"-test.run=^$", "-test.bench=ChildCases", "-test.benchtime=7x"}, []string{
			"7 turns, benchmarking true", `outer/inner\S*\s+7\s.*MB/s\s+3.000 things/op\s+\d+ B/op\s+0 allocs/op`, `/allocs\S*\s+7\s`,
		}},
	} {
		out, err := child(append(test.args, "-test.v")...).CombinedOutput()
		for _, want := range append(test.want, both...) {
			if err == nil || !regexp.MustCompile(want).Match(out) {
				t.Errorf("%v: %v, and want %s in\n%s", test.args, err, want, out)
			}
		}
	}
}

// A recorder keeps a failure instead of failing.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }
func (r *recorder) Fatalf(format string, args ...any) { r.Errorf(format, args...); runtime.Goexit() }

func failure(t *testing.T, f func(tb testing.TB)) string {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		f(r)
	}()
	<-done
	return r.failure
}

var sink any

func TestMaxAllocs(t *testing.T) {
	if flag := instrumented(); flag != "" {
		t.Skip("an excess is no failure with " + flag)
	}
	calls := 0
	sometimes := func(when func() bool) func() {
		return func() {
			calls++
			if when() {
				sink = new([64]byte)
			}
		}
	}
	for _, test := range []struct {
		limit int
		f     func()
		want  string
	}{
		{1, sometimes(func() bool { return true }), ""},
		{0, sometimes(func() bool { return true }), "1 allocations a call, want at most 0"},
		{0, sometimes(func() bool { return calls%2 == 0 }), "0.5 allocations a call, want at most 0"},
		{0, sometimes(func() bool { return calls == 1 }), ""},
		{0, sometimes(func() bool {
			if calls == 1 {
				time.Sleep(200 * time.Millisecond)
			}
			return calls%50 == 0
		}), "0.02 allocations a call, want at most 0"},
	} {
		calls = 0
		if got := failure(t, func(tb testing.TB) { MaxAllocs(tb, test.limit, test.f) }); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestSlowFunctionIsCountedOverTenCalls(t *testing.T) {
	calls := 0
	mean := allocsPerCall(func() {
		calls++
		if calls%10 == 0 {
			sink = new([64]byte)
		}
	}, 0)
	if calls != 2*batch || mean < 0.1 {
		t.Errorf("%v allocations a call, in %d calls", mean, calls)
	}
}

func TestInstrumentedExcessIsASkip(t *testing.T) {
	var inner *testing.T
	ended := false
	t.Run("over the limit", func(t *testing.T) {
		inner = t
		skipAtEnd(t, "too many")
		ended = true
	})
	if !ended || !inner.Skipped() {
		t.Errorf("ran to its end: %t; skipped: %t", ended, inner.Skipped())
	}
}

// BenchmarkLoop shows what a turn of the loop costs beside one of testing's.
func BenchmarkLoop(b *testing.B) {
	b.Run("testing", func(b *testing.B) {
		for b.Loop() {
		}
	})
	b.Run("benchtest", func(b *testing.B) {
		Run(b, func(b *B) {
			for b.Loop() {
			}
		})
	})
}
