package shapes

import (
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkTimerWrongBeforeLoopCall(b *testing.B) {
	for b.Loop() {
		Work(text)
		b.StopTimer() // want timer-not-restarted
	}
}

func BenchmarkTimerWrongLoopEnteredStopped(b *testing.B) {
	b.StopTimer() // want timer-not-restarted
	for b.Loop() {
		Work(text)
	}
}

func BenchmarkTimerWrongDeferredStart(b *testing.B) {
	b.StopTimer() // want timer-not-restarted
	defer b.StartTimer()
	for range b.N {
		sinkWords = Work(text)
	}
}

func BenchmarkTimerWrongDeferredStartInLoop(b *testing.B) {
	for range b.N {
		b.StopTimer() // want timer-not-restarted
		xs := shuffled(10)
		defer b.StartTimer()
		Order(xs)
	}
}

func BenchmarkTimerWrongStartOnOneBranch(b *testing.B) {
	for i := range b.N {
		b.StopTimer() // want timer-not-restarted
		xs := numbers[:8]
		if i%2 == 0 {
			xs = shuffled(8)
			b.StartTimer()
		}
		sink = Sum(xs)
	}
}

func BenchmarkTimerWrongStopOnOneBranch(b *testing.B) {
	xs := numbers
	for i := range b.N {
		if i%100 == 0 {
			b.StopTimer() // want timer-not-restarted
			xs = shuffled(8)
		}
		sink = Sum(xs)
	}
}

func BenchmarkTimerWrongContinueSkipsStart(b *testing.B) {
	for range b.N {
		words := Work(text)
		b.StopTimer() // want timer-not-restarted
		if len(words) == 4 {
			continue
		}
		b.Log(words)
		b.StartTimer()
	}
}

func BenchmarkTimerWrongStartAfterWork(b *testing.B) {
	for range b.N {
		b.StopTimer() // want timer-not-restarted
		Order(shuffled(10))
		b.StartTimer()
	}
}

func BenchmarkTimerWrongHelperOnlyStops(b *testing.B) {
	h := &harness{b}
	h.pause() // want timer-not-restarted
	xs := shuffled(10)
	h.each(func() { sink = Sum(xs) })
}

func BenchmarkTimerWrongEarlyReturnInHelper(b *testing.B) {
	for range b.N {
		xs := refill(b) // want timer-not-restarted
		sink = Sum(xs)
	}
}

func BenchmarkTimerWrongParallel(b *testing.B) {
	b.StopTimer() // want timer-not-restarted
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Work(text)
		}
	})
}

func BenchmarkTimerWrongInChild(b *testing.B) {
	b.Run("child", func(b *testing.B) {
		b.StopTimer() // want timer-not-restarted
		measure(b, func() { sinkWords = Work(text) })
	})
}

func BenchmarkTimerWrongStartAfterLoop(b *testing.B) {
	b.StopTimer() // want timer-not-restarted
	for range b.N {
		sinkWords = Work(text)
	}
	b.StartTimer()
}

func BenchmarkTimerWrongAssignmentBeforeStop(b *testing.B) {
	for i := range b.N {
		s := texts[i%3]
		b.StopTimer() // want timer-not-restarted
		xs := shuffled(len(s))
		if len(xs) > 5 {
			b.StartTimer()
		}
		Order(xs)
	}
}

func BenchmarkTimerWrongCaseForgets(b *testing.B) {
	for i := range b.N {
		b.StopTimer() // want timer-not-restarted
		switch i % 3 {
		case 0, 1:
			b.StartTimer()
		}
		sinkWords = Work(text)
	}
}

func BenchmarkTimerWrongResetInPlaceOfStart(b *testing.B) {
	for range b.N {
		b.StopTimer() // want timer-not-restarted
		xs := shuffled(8)
		b.ResetTimer() // want reset-in-loop
		Order(xs)
	}
}

func BenchmarkTimerWrongRefillSometimesRestarts(b *testing.B) {
	b.StopTimer() // want timer-not-restarted
	for i := range b.N {
		if i%100 == 99 {
			b.StartTimer()
		}
		sinkWords = Work(text)
	}
}

func BenchmarkTimerRightPrepareStartWorkStop(b *testing.B) {
	b.StopTimer()
	for range b.N {
		xs := shuffled(10)
		b.StartTimer()
		Order(xs)
		b.StopTimer()
	}
}

func BenchmarkTimerRightSameWithNoFirstStop(b *testing.B) {
	for range b.N {
		xs := shuffled(10)
		b.StartTimer()
		Order(xs)
		b.StopTimer()
	}
}

func BenchmarkTimerRightDeferredStop(b *testing.B) {
	defer func() {
		b.StopTimer()
		sinkWords = Work(text)
	}()
	defer b.StopTimer()
	b.Cleanup(b.StopTimer)
	for range b.N {
		sinkWords = Work(text)
	}
}

func BenchmarkTimerRightHelperRestarts(b *testing.B) {
	for b.Loop() {
		var xs []int
		untimed(b, func() { xs = shuffled(10) })
		Order(xs)
	}
}

func BenchmarkTimerRightMethods(b *testing.B) {
	h := &harness{b}
	h.each(func() {
		h.pause()
		xs := shuffled(10)
		h.resume()
		Order(xs)
	})
}

func BenchmarkTimerRightHelperReturnsStart(b *testing.B) {
	for range b.N {
		resume := func() func() { b.StopTimer(); return b.StartTimer }()
		xs := shuffled(10)
		resume()
		Order(xs)
	}
}

func BenchmarkTimerRightBothBranchesStart(b *testing.B) {
	for i := range b.N {
		b.StopTimer()
		switch {
		case i%2 == 0:
			b.StartTimer()
		case i < 0:
			b.Fatal("negative")
		default:
			b.StartTimer()
		}
		sinkWords = Work(text)
	}
}

func BenchmarkTimerRightSameConditionTwice(b *testing.B) {
	for i := range b.N {
		if i%8 == 0 {
			b.StopTimer()
		}
		xs := shuffled(10)
		if i%8 == 0 {
			b.StartTimer()
		}
		Order(xs)
	}
}

func BenchmarkTimerRightStoppedInParent(b *testing.B) {
	b.StopTimer()
	b.Run("child", workInLoop)
}

func BenchmarkTimerRightUnseenMayStart(b *testing.B) {
	b.StopTimer()
	lib.Bench(b, func() { Work(text) })
}

func BenchmarkTimerRightCheckedAfterwards(b *testing.B) {
	out := make([]int, b.N)
	for i := range b.N {
		out[i] = Opaque(i)
	}
	b.StopTimer()
	for i := range b.N {
		if out[i] != Opaque(i) {
			b.Fatal(i)
		}
	}
}

func BenchmarkTimerRightStopsTwice(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		b.StopTimer()
		xs := shuffled(8)
		b.StartTimer()
		Order(xs)
	}
}

func BenchmarkTimerRightContinueWhileStopped(b *testing.B) {
	for i := range b.N {
		b.StopTimer()
		xs := shuffled(i % 8)
		if len(xs) == 0 {
			continue
		}
		b.StartTimer()
		Order(xs)
	}
}

func BenchmarkTimerRightTimesOnlyWhatHelperRuns(b *testing.B) {
	b.StopTimer()
	timed := func(f func()) { b.StartTimer(); f(); b.StopTimer() }
	for range b.N {
		xs := shuffled(8)
		timed(func() { Order(xs) })
	}
}

func BenchmarkTimerRightFlagDecides(b *testing.B) {
	for _, pause := range []bool{false, true} {
		b.Run("", func(b *testing.B) {
			for range b.N {
				if pause {
					b.StopTimer()
				}
				xs := shuffled(8)
				if pause {
					b.StartTimer()
				}
				Order(xs)
			}
		})
	}
}

func refill(b *testing.B) []int {
	b.StopTimer()
	if kept != nil {
		return kept
	}
	kept = shuffled(10)
	b.StartTimer()
	return kept
}
