package shapes

import (
	"sync"
	"testing"
)

func BenchmarkMisuseWrongNested(b *testing.B) {
	for b.Loop() {
		for b.Loop() { // want loop-misuse
			Work(text)
		}
	}
}

func BenchmarkMisuseWrongHelperTwice(b *testing.B) {
	workInLoop(b)
	workInLoop(b) // want loop-misuse
}

func BenchmarkMisuseWrongHelperInTable(b *testing.B) {
	for range texts {
		workInLoop(b) // want loop-misuse
	}
}

func BenchmarkMisuseWrongClosureTwice(b *testing.B) {
	run := func(s string) {
		for b.Loop() { // want loop-misuse
			Work(s)
		}
	}
	run("warm")
	run(text)
}

func BenchmarkMisuseWrongWarmUpSometimes(b *testing.B) {
	if !testing.Short() {
		workInLoop(b)
	}
	workInLoop(b) // want loop-misuse
}

func BenchmarkMisuseWrongInCountedLoop(b *testing.B) {
	for range b.N {
		workInLoop(b) // want loop-misuse
	}
}

func BenchmarkMisuseWrongCountedLoopBefore(b *testing.B) {
	for range b.N { // want loop-misuse
		Work(text)
	}
	workInLoop(b)
}

func BenchmarkMisuseWrongMetricInside(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(len(Work(text)))/float64(b.N), "words/op") // want loop-misuse
	}
}

func BenchmarkMisuseWrongReadByHelper(b *testing.B) {
	xs := func(b *testing.B) []int { return shuffled(b.N) }(b) // want loop-misuse
	for i := 0; b.Loop(); i++ {
		Opaque(xs[i%len(xs)])
	}
}

func BenchmarkMisuseWrongArgumentOfDefer(b *testing.B) {
	defer b.ReportMetric(1/float64(b.N), "runs/op") // want loop-misuse
	workInLoop(b)
}

func BenchmarkMisuseWrongInParallel(b *testing.B) {
	b.RunParallel(func(*testing.PB) {
		workInLoop(b) // want loop-misuse
	})
}

func BenchmarkMisuseWrongTableOfTwo(b *testing.B) {
	for _, n := range []int{8, 64} {
		for b.Loop() { // want loop-misuse
			Sieve(n)
		}
	}
}

func BenchmarkMisuseWrongTableWithSkip(b *testing.B) {
	for _, s := range texts {
		if s == "" {
			continue
		}
		workInLoop(b) // want loop-misuse
	}
}

func BenchmarkMisuseWrongCapacityBefore(b *testing.B) {
	out := make([]int, 0, b.N) // want loop-misuse
	for b.Loop() {
		out = append(out, Opaque(1))
	}
}

func BenchmarkMisuseWrongIndexInside(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		Opaque(i % (b.N + 1)) // want loop-misuse
	}
}

func BenchmarkMisuseWrongCondition(b *testing.B) {
	for i := 0; b.Loop() && i < b.N; i++ { // want loop-misuse
		Work(text)
	}
}

func BenchmarkMisuseWrongInGoroutines(b *testing.B) {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { workInLoop(b) }) // want loop-misuse
	}
	wg.Wait()
}

func BenchmarkMisuseRightDeferred(b *testing.B) {
	defer func() { b.ReportMetric(1/float64(b.N), "runs/op") }()
	b.Cleanup(func() { b.Log(b.N) })
	workInLoop(b)
}

func BenchmarkMisuseRightClosureCalledAfter(b *testing.B) {
	report := func() { b.ReportMetric(1/float64(b.N), "runs/op") }
	workInLoop(b)
	report()
}

func BenchmarkMisuseRightIfElse(b *testing.B) {
	if testing.Short() {
		workInLoop(b)
	} else {
		measure(b, func() { Work(text) })
	}
}

func BenchmarkMisuseRightSwitch(b *testing.B) {
	switch len(text) {
	case 0:
		workInLoop(b)
	default:
		workInLoop(b)
	}
}

func BenchmarkMisuseRightEarlyReturn(b *testing.B) {
	if testing.Short() {
		measure(b, func() { Work(text) })
		return
	}
	if testing.Verbose() {
		workInLoop(b)
		return
	}
	workInLoop(b)
}

func BenchmarkMisuseRightOppositeIfs(b *testing.B) {
	short := testing.Short()
	if short {
		workInLoop(b)
	}
	if !short {
		workInLoop(b)
	}
}

func BenchmarkMisuseRightPickedFromTable(b *testing.B) {
	for _, s := range texts {
		if s == text {
			workInLoop(b)
		}
	}
}

func BenchmarkMisuseRightTwoStyles(b *testing.B) {
	b.Run("new", workInLoop)
	b.Run("old", workOn(text))
}

func BenchmarkMisuseRightParentAndChild(b *testing.B) {
	b.Run("outer", func(b *testing.B) {
		for _, s := range texts {
			b.Run(s, workInLoop)
		}
	})
}

func BenchmarkMisuseRightCheckedAfter(b *testing.B) {
	n := 0
	for b.Loop() {
		n++
	}
	for range b.N {
		n--
	}
	if n != 0 {
		b.Fatal(n, b.N)
	}
}

func BenchmarkMisuseRightTableOfOne(b *testing.B) {
	for range []string{text} {
		workInLoop(b)
	}
}
