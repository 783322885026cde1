package shapes

import (
	"iter"
	"os"
	"sync"
	"testing"
	"time"

	"example.com/shapes/lib"
)

func BenchmarkNoLoopWrongOnce(b *testing.B) { // want no-loop
	sinkWords = Work(text)
}

func BenchmarkNoLoopWrongFixedCount(b *testing.B) { // want no-loop
	for range 1000 {
		sinkWords = Work(text)
	}
}

func BenchmarkNoLoopWrongUntilDeadline(b *testing.B) { // want no-loop
	for end := time.Now().Add(time.Second); time.Now().Before(end); {
		sinkWords = Work(text)
	}
}

func BenchmarkNoLoopWrongOverInputs(b *testing.B) { // want no-loop
	b.ResetTimer()
	for _, s := range texts {
		sinkWords = Work(s)
	}
}

func BenchmarkNoLoopWrongHelperIgnoresCount(b *testing.B) { // want no-loop
	_, err := Parse(text)
	must(b, err)
}

func BenchmarkNoLoopWrongCountOnlyReported(b *testing.B) { // want no-loop
	sinkWords = Work(text)
	b.ReportMetric(float64(len(sinkWords))/float64(b.N), "words/op")
}

func BenchmarkNoLoopWrongOtherN(b *testing.B) { // want no-loop
	c := Counter{N: 100}
	for i := 0; i < c.N; i++ {
		c.Hit()
	}
}

func BenchmarkNoLoopWrongFixedToHelper(b *testing.B) { // want no-loop
	times(100, func(int) { sinkWords = Work(text) })
}

func BenchmarkNoLoopWrongLentToReporter(b *testing.B) { // want no-loop
	lib.Expect(b, len(Work(text)) > 0)
}

func BenchmarkNoLoopWrongSkipsSometimes(b *testing.B) { // want no-loop
	if testing.Short() {
		b.Skip()
	}
	sinkWords = Work(text)
}

func BenchmarkNoLoopWrongOneLeafOfTwo(b *testing.B) {
	b.Run("loops", func(b *testing.B) { measure(b, func() { sinkWords = Work(text) }) })
	b.Run("once", func(b *testing.B) { sinkWords = Work(text) }) // want no-loop
}

func BenchmarkNoLoopWrongNamedLeaf(b *testing.B) {
	b.Run("once", workOnce) // want no-loop
}

func BenchmarkNoLoopWrongTableOfFunctions(b *testing.B) {
	for _, row := range []struct {
		name string
		run  func(*testing.B)
	}{{"loops", workInLoop}, {"once", workOnce}} {
		b.Run(row.name, row.run) // want no-loop
	}
}

func BenchmarkNoLoopWrongNoCall(b *testing.B) { // want no-loop
	sink = sink*3 + len(text+text)
}

func BenchmarkNoLoopWrongFixedLoopWithTimer(b *testing.B) { // want no-loop
	b.StopTimer()
	xs := shuffled(100)
	b.StartTimer()
	for i := 0; i < len(xs); i++ {
		sink += Opaque(xs[i])
	}
	b.SetBytes(int64(len(xs)))
}

func BenchmarkNoLoopWrongFixedGoroutines(b *testing.B) { // want no-loop
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { Work(text) })
	}
	wg.Wait()
}

func BenchmarkNoLoopWrongUntilElapsed(b *testing.B) { // want no-loop
	for b.Elapsed() < time.Second {
		sinkWords = Work(text)
	}
}

func BenchmarkNoLoopWrongCountOnlyMentioned(b *testing.B) { // want no-loop
	_ = b.N
	sinkWords = Work(text)
}

func BenchmarkNoLoopWrongCountInMessage(b *testing.B) { // want no-loop
	if words := Work(text); len(words) == 0 {
		b.Fatalf("no words at %d iterations", b.N)
	}
}

func BenchmarkNoLoopWrongHelperOnlySets(b *testing.B) { // want no-loop
	settings(b)
	sinkWords = Work(text)
}

func BenchmarkNoLoopWrongFatalUnlessFound(b *testing.B) { // want no-loop
	for _, s := range texts {
		if len(Work(s)) == 3 {
			return
		}
	}
	b.Fatal("not found")
}

func BenchmarkNoLoopRightHelper(b *testing.B) {
	workInLoop(b)
}

func BenchmarkNoLoopRightClosure(b *testing.B) {
	measure(b, func() { sinkWords = Work(text) })
}

func BenchmarkNoLoopRightMethod(b *testing.B) {
	harness{b}.each(func() { sinkWords = Work(text) })
}

func BenchmarkNoLoopRightEmbedded(b *testing.B) {
	s := suite{b, text}
	for s.Loop() {
		Work(s.input)
	}
}

func BenchmarkNoLoopRightIterator(b *testing.B) {
	for range turns(b) {
		sinkWords = Work(text)
	}
}

func BenchmarkNoLoopRightInterface(b *testing.B) {
	var looper interface{ Loop() bool } = b
	for looper.Loop() {
		Work(text)
	}
}

func BenchmarkNoLoopRightMethodValue(b *testing.B) {
	for more := b.Loop; more(); {
		Work(text)
	}
}

func BenchmarkNoLoopRightAssertedFromTB(b *testing.B) {
	func(tb testing.TB) {
		if b, ok := tb.(*testing.B); ok {
			workInLoop(b)
		}
	}(b)
}

func BenchmarkNoLoopRightSliceOfN(b *testing.B) {
	inputs := make([]string, b.N)
	for _, s := range inputs {
		sinkWords = Work(s)
	}
}

func BenchmarkNoLoopRightChannelOfN(b *testing.B) {
	jobs := make(chan string, b.N)
	for range b.N {
		jobs <- text
	}
	close(jobs)
	b.ResetTimer()
	for job := range jobs {
		sinkWords = Work(job)
	}
}

func BenchmarkNoLoopRightRecursion(b *testing.B) {
	var again func(int)
	again = func(left int) {
		if left > 0 {
			sinkWords = Work(text)
			again(left - 1)
		}
	}
	again(b.N)
}

func BenchmarkNoLoopRightUnseen(b *testing.B) {
	lib.Bench(b, func() { Work(text) })
}

func BenchmarkNoLoopRightCountToUnseen(b *testing.B) {
	lib.Repeat(b.N, func() { Work(text) })
}

func BenchmarkNoLoopRightOnlySkips(b *testing.B) {
	b.Skip("not here")
	sinkWords = Work(text)
}

func BenchmarkNoLoopRightGoto(b *testing.B) {
	i := 0
top:
	sinkWords = Work(text)
	if i++; i < b.N {
		goto top
	}
}

func BenchmarkNoLoopRightOwnMeasure(b *testing.B) {
	start := time.Now()
	sinkWords = Work(text)
	b.ReportMetric(float64(time.Since(start)), "ns/op")
}

func BenchmarkNoLoopRightMapOfFunctions(b *testing.B) {
	for name, f := range map[string]func(*testing.B){"a": workInLoop, "b": workInLoop} {
		b.Run(name, f)
	}
}

func BenchmarkNoLoopRightFactory(b *testing.B) {
	b.Run("made", workOn(text))
}

func BenchmarkNoLoopRightEmpty(b *testing.B) {
}

func BenchmarkNoLoopRightPairsFromIterator(b *testing.B) {
	for i, s := range cycle(b.N, texts) {
		sink = i + len(Work(s))
	}
}

func BenchmarkNoLoopRightOwnNextMethod(b *testing.B) {
	for c := (&countdown{b.N}); c.next(); {
		sinkWords = Work(text)
	}
}

func BenchmarkNoLoopRightSkipsInHelper(b *testing.B) {
	func(tb testing.TB) { tb.Skip("never") }(b)
}

func BenchmarkNoLoopRightSkipsEitherWay(b *testing.B) {
	if testing.Short() {
		b.Skip("short")
	} else {
		b.Skipf("long: %s", Work(text))
	}
}

func BenchmarkNoLoopRightOnlyMaySkip(b *testing.B) {
	if testing.Short() || os.Getenv("SLOW") == "" {
		b.Skip("slow")
	}
}

func BenchmarkNoLoopRightParentOverEmptyTable(b *testing.B) {
	var none []string
	for _, s := range none {
		b.Run(s, workOn(s))
	}
}

func BenchmarkNoLoopRightStoredInVariable(b *testing.B) {
	current = b
	defer func() { current = nil }()
	measure(current, func() { Work(text) })
}

func BenchmarkNoLoopRightLentAsTB(b *testing.B) {
	lib.Check(b, Validate(text))
}

func workOnce(*testing.B) { sinkWords = Work(text) }

func workInLoop(b *testing.B) {
	for b.Loop() {
		Work(text)
	}
}

func workOn(s string) func(*testing.B) {
	return func(b *testing.B) { measure(b, func() { sinkWords = Work(s) }) }
}

var current *testing.B

type countdown struct{ left int }

func (c *countdown) next() bool { c.left--; return c.left >= 0 }

func cycle[T any](n int, items []T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i := 0; i < n && yield(i, items[i%len(items)]); i++ {
		}
	}
}
