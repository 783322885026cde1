package shapes

import (
	"bufio"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func BenchmarkCountWrongBreakInLoopCall(b *testing.B) {
	for b.Loop() {
		if len(Work(text)) == 0 {
			break // want wrong-count
		}
	}
}

func BenchmarkCountWrongFraction(b *testing.B) {
	n := b.N / 10
	if n == 0 {
		n = 1
	}
	for range n { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongFractionAtLeastOne(b *testing.B) {
	for range max(1, b.N>>4) { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongFractionByVariable(b *testing.B) {
	for range b.N / runtime.NumCPU() { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongFractionToHelper(b *testing.B) {
	times(b.N/2, func(int) { Work(text) }) // want wrong-count
}

func BenchmarkCountWrongMultiple(b *testing.B) {
	for i := 0; i < b.N*10; i++ { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongLeast(b *testing.B) {
	for i := range min(b.N, len(texts)) { // want wrong-count
		Work(texts[i])
	}
}

func BenchmarkCountWrongCapped(b *testing.B) {
	n := b.N
	if n > 1000 {
		n = 1000
	}
	for range n { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongRemainder(b *testing.B) {
	for range b.N % 1000 { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongSecondCondition(b *testing.B) {
	for i := 0; i < len(texts) && i < b.N; i++ { // want wrong-count
		Work(texts[i])
	}
}

func BenchmarkCountWrongInputsRunOutFirst(b *testing.B) {
	for i, s := range texts { // want wrong-count
		if i >= b.N {
			break
		}
		Work(s)
	}
}

func BenchmarkCountWrongAdvancedTwice(b *testing.B) {
	for i := 0; i < b.N; i++ { // want wrong-count
		Work(texts[i%3])
		i++
	}
}

func BenchmarkCountWrongAdvancedTwiceForPairs(b *testing.B) {
	for i := 0; i < b.N; i++ { // want wrong-count
		x := numbers[i%512]
		i++
		sink = GCD(x, numbers[i%512])
	}
}

func BenchmarkCountWrongStride(b *testing.B) {
	for i := 0; i < b.N; i += 2 { // want wrong-count
		sinkWords = Work(strings.ToLower(text))
	}
}

func BenchmarkCountWrongSkipsSometimes(b *testing.B) {
	for i := 0; i < b.N; i++ { // want wrong-count
		if len(Work(text)) > 2 {
			i++
		}
	}
}

func BenchmarkCountWrongDoubling(b *testing.B) {
	for i := 1; i < b.N; i *= 2 { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongOneTooMany(b *testing.B) {
	for i := 0; i <= b.N; i++ { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongSilentReturn(b *testing.B) {
	for range b.N {
		if err := Validate(text); err != nil {
			return // want wrong-count
		}
	}
}

func BenchmarkCountWrongOnlyLogs(b *testing.B) {
	for range b.N {
		if err := Validate(text); err != nil {
			b.Log(err)
			break // want wrong-count
		}
	}
}

func BenchmarkCountWrongLabelled(b *testing.B) {
search:
	for range b.N {
		for _, x := range numbers {
			if x == 7 {
				break search // want wrong-count
			}
		}
	}
}

func BenchmarkCountWrongDeadline(b *testing.B) {
	end := time.Now().Add(time.Second)
	for range b.N {
		if time.Now().After(end) {
			break // want wrong-count
		}
		Work(text)
	}
}

func BenchmarkCountWrongCancelled(b *testing.B) {
	timeout := time.After(time.Second)
	for range b.N {
		select {
		case <-timeout:
			return // want wrong-count
		default:
			Work(text)
		}
	}
}

func BenchmarkCountWrongBreakFromIterator(b *testing.B) {
	for i := range turns(b) {
		if i == 100 {
			break // want wrong-count
		}
		Work(text)
	}
}

func BenchmarkCountWrongReturnInParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if Validate(text) != nil {
				return // want wrong-count
			}
		}
	})
}

func BenchmarkCountWrongPartOfInputs(b *testing.B) {
	inputs := texts
	if b.N < len(inputs) {
		inputs = inputs[:b.N]
	}
	for _, s := range inputs { // want wrong-count
		Work(s)
	}
}

func BenchmarkCountWrongCountedDownByTwo(b *testing.B) {
	for left := b.N; left > 0; left -= 2 { // want wrong-count
		Work(text)
	}
}

func BenchmarkCountWrongStopsWhenFound(b *testing.B) {
	for i := range b.N {
		if Find(numbers, i) >= 0 {
			return // want wrong-count
		}
	}
}

func BenchmarkCountWrongInputExhausted(b *testing.B) {
	s := bufio.NewScanner(os.Stdin)
	for i := 0; i < b.N && s.Scan(); i++ { // want wrong-count
		Work(s.Text())
	}
}

func BenchmarkCountWrongSumCheckedIsNoReport(b *testing.B) {
	total := 0
	for i := range b.N {
		if total += Opaque(i); i > 1000 {
			break // want wrong-count
		}
	}
	if total < 0 {
		b.Fatal(total)
	}
}

func BenchmarkCountWrongShareOfInputs(b *testing.B) {
	for range b.N / len(texts) { // want wrong-count
		Work(texts[0])
	}
}
