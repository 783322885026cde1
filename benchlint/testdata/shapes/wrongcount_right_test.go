package shapes

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkCountRightCountsDown(b *testing.B) {
	for i := b.N - 1; i >= 0; i-- {
		Work(text)
	}
}

func BenchmarkCountRightNotEqual(b *testing.B) {
	for i := b.N; i != 0; i-- {
		Work(text)
	}
}

func BenchmarkCountRightEndless(b *testing.B) {
	for i := 0; ; i++ {
		if i == b.N {
			break
		}
		Work(text)
	}
}

func BenchmarkCountRightEndlessLoopCall(b *testing.B) {
	for {
		if !b.Loop() {
			return
		}
		Work(text)
	}
}

func BenchmarkCountRightBatches(b *testing.B) {
	for done := 0; done < b.N; done += 64 {
		for range min(64, b.N-done) {
			Work(text)
		}
	}
}

func BenchmarkCountRightBatchesOfRemainder(b *testing.B) {
	for left := b.N; left > 0; {
		n := min(left, len(numbers))
		sink = Sum(numbers[:n])
		left -= n
	}
}

func BenchmarkCountRightBatchesAndRest(b *testing.B) {
	for range b.N / 8 {
		times(8, func(int) { Work(text) })
	}
	times(b.N%8, func(int) { Work(text) })
}

func BenchmarkCountRightBatchesToCallee(b *testing.B) {
	t := NewTable(0)
	for i := 0; i < b.N; i += len(numbers) {
		t.PutAll(numbers)
	}
}

func BenchmarkCountRightSharedCursor(b *testing.B) {
	for i := 0; i < b.N; {
		for _, s := range texts {
			if i++; i > b.N {
				break
			}
			Work(s)
		}
	}
}

func BenchmarkCountRightUnrolled(b *testing.B) {
	for i := 0; i < b.N; i += 2 {
		Work(text)
		Work(text)
	}
}

func BenchmarkCountRightUnrolledWithoutCalls(b *testing.B) {
	rows := NewTable(1).rows
	for range b.N / 4 {
		_ = rows[0]
		_ = rows[0]
		_ = rows[1]
		_ = rows[1]
	}
}

func BenchmarkCountRightBlocks(b *testing.B) {
	const size = 16
	for i := 0; i < b.N; i += size {
		block := numbers[:size]
		copy(block, block[1:])
		runtime.Gosched()
	}
}

func BenchmarkCountRightHalves(b *testing.B) {
	times(b.N/2, func(int) { Work(text) })
	times(b.N-b.N/2, func(int) { Work(text) })
}

func BenchmarkCountRightWorkers(b *testing.B) {
	var wg sync.WaitGroup
	for w := range 4 {
		wg.Go(func() {
			for i := w; i < b.N; i += 4 {
				Work(text)
			}
		})
	}
	wg.Wait()
}

func BenchmarkCountRightClaimed(b *testing.B) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for next.Add(1) <= int64(b.N) {
				Work(text)
			}
		})
	}
	wg.Wait()
}

func BenchmarkCountRightFirstOutside(b *testing.B) {
	sinkWords = Work(text)
	for i := 1; i < b.N; i++ {
		sinkWords = Work(text)
	}
}

func BenchmarkCountRightBreakOfSwitch(b *testing.B) {
	for i := range b.N {
		switch {
		case i%2 == 0:
			break
		default:
			Work(text)
		}
	}
}

func BenchmarkCountRightContinueOuter(b *testing.B) {
next:
	for range b.N {
		for _, x := range numbers {
			if x == 7 {
				continue next
			}
		}
	}
}

func BenchmarkCountRightReturnOfClosure(b *testing.B) {
	measure(b, func() {
		if len(Work(text)) == 0 {
			return
		}
		sink++
	})
}

func BenchmarkCountRightAfterError(b *testing.B) {
	for range b.N {
		if err := Validate(text); err != nil {
			b.Error(err)
			return
		}
	}
}

func BenchmarkCountRightAfterUnseenCheck(b *testing.B) {
	for range b.N {
		if !lib.Expect(b, len(Work(text)) > 0) {
			return
		}
	}
}

func BenchmarkCountRightReportedAfterLoop(b *testing.B) {
	var failure error
	for range b.N {
		if err := Validate(text); err != nil {
			failure = err
			break
		}
	}
	must(b, failure)
}

func BenchmarkCountRightErrorInCondition(b *testing.B) {
	var err error
	for i := 0; i < b.N && err == nil; i++ {
		err = Validate(text)
	}
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkCountRightFixedInnerLoop(b *testing.B) {
	for range b.N {
		for range 100 {
			Work(text)
		}
	}
}

func BenchmarkCountRightRetriesUntilDone(b *testing.B) {
	for i := 0; i < b.N; {
		if len(Work(text)) > 0 {
			i++
		}
	}
}

func BenchmarkCountRightRoundsOverInputs(b *testing.B) {
	for i := 0; i < b.N; i += len(texts) {
		for _, s := range texts {
			Work(s)
		}
	}
}

func BenchmarkCountRightRoundsUntilReturn(b *testing.B) {
	done := 0
	for {
		for _, s := range texts {
			if done == b.N {
				return
			}
			Work(s)
			done++
		}
	}
}

func BenchmarkCountRightRoundsWithSecondCondition(b *testing.B) {
	for done := 0; done < b.N; {
		for j := 0; j < len(texts) && done < b.N; j++ {
			Work(texts[j])
			done++
		}
	}
}

func BenchmarkCountRightBatchesClippedByIf(b *testing.B) {
	for from := 0; from < b.N; from += 100 {
		to := from + 100
		if to > b.N {
			to = b.N
		}
		for i := from; i < to; i++ {
			sink = Opaque(i)
		}
	}
}

func BenchmarkCountRightBatchesInHelper(b *testing.B) {
	for left := b.N; left > 0; left -= 50 {
		times(min(50, left), func(int) { Work(text) })
	}
}

func BenchmarkCountRightCeilingOfBatches(b *testing.B) {
	const batch = 32
	for n := range (b.N + batch - 1) / batch {
		for i := n * batch; i < min((n+1)*batch, b.N); i++ {
			sink = Opaque(i)
		}
	}
}

func BenchmarkCountRightOffsetStart(b *testing.B) {
	for i := 100; i < b.N+100; i++ {
		sink = Opaque(i)
	}
}

func BenchmarkCountRightStrideOfScaledBound(b *testing.B) {
	for i := 0; i < 8*b.N; i += 8 {
		sink = Opaque(i)
	}
}

func BenchmarkCountRightWideIndex(b *testing.B) {
	for i, n := uint64(0), uint64(b.N); i < n; i++ {
		sinkBits = Avalanche(i)
	}
}

func BenchmarkCountRightAfterSkip(b *testing.B) {
	for range b.N {
		if Validate(text) != nil {
			b.Skip("unsupported")
			return
		}
	}
}

func BenchmarkCountRightHelperReportsAndSays(b *testing.B) {
	ok := func(err error) bool {
		if err != nil {
			b.Error(err)
		}
		return err == nil
	}
	for range b.N {
		good := ok(Validate(text))
		if !good {
			break
		}
	}
}

func BenchmarkCountRightErrorThenNestedBreak(b *testing.B) {
	for range b.N {
		if err := Validate(text); err != nil {
			b.Errorf("%v", err)
			if !testing.Verbose() {
				break
			}
		}
	}
}
