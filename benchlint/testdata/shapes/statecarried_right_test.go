package shapes

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"math/rand"
	"runtime"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkStateRightRestoredAtEnd(b *testing.B) {
	var out []byte
	var buffer bytes.Buffer
	for b.Loop() {
		out = AppendRecord(out, text)
		buffer.Write(out)
		out = out[:0]
		buffer.Truncate(0)
	}
}

func BenchmarkStateRightRestoredInArgument(b *testing.B) {
	var out []byte
	for i := range b.N {
		out = strconv.AppendInt(out[:0], int64(i), 10)
	}
}

func BenchmarkStateRightRestoredWhenFull(b *testing.B) {
	var out []byte
	var buffer bytes.Buffer
	for b.Loop() {
		if out = append(out, text...); len(out) > 1<<16 {
			out = nil
		}
		if buffer.WriteString(text); buffer.Len() > 1<<16 {
			buffer.Reset()
		}
	}
}

func BenchmarkStateRightRestoredByMethod(b *testing.B) {
	var s Stack
	for i := range b.N {
		s.Clear()
		s.Push(i)
	}
}

func BenchmarkStateRightRestoredByAssignment(b *testing.B) {
	s, buffer := &Stack{}, bytes.Buffer{}
	for i := range b.N {
		s.Push(i)
		buffer.WriteString(text)
		*s, buffer = Stack{}, bytes.Buffer{}
	}
}

func BenchmarkStateRightPushAndPop(b *testing.B) {
	var s Stack
	var queue []int
	for i := range b.N {
		s.Push(i)
		sink = s.Pop()
		queue = append(queue, i)
		queue = queue[1:]
	}
}

func BenchmarkStateRightWriteAndRead(b *testing.B) {
	var buffer bytes.Buffer
	out := make([]byte, len(text))
	for b.Loop() {
		buffer.WriteString(text)
		buffer.Read(out)
	}
}

func BenchmarkStateRightBounded(b *testing.B) {
	var w Window
	t := NewTable(0)
	for i := range b.N {
		w.Add(i)
		t.Put(i&63, text)
	}
}

func BenchmarkStateRightReserved(b *testing.B) {
	out := make([]int, 0, b.N)
	more := slices.Grow([]int(nil), b.N)
	var builder strings.Builder
	builder.Grow(b.N * len(text))
	buffer := bytes.NewBuffer(make([]byte, 0, b.N*len(text)))
	s := Stack{make([]int, 0, b.N)}
	b.ResetTimer()
	for i := range b.N {
		out, more = append(out, i), append(more, i)
		builder.WriteString(text)
		buffer.WriteString(text)
		s.Push(i)
	}
}

func BenchmarkStateRightLocal(b *testing.B) {
	for b.Loop() {
		var s Stack
		var builder strings.Builder
		for i, word := range texts {
			s.Push(i)
			builder.WriteString(word)
		}
	}
}

func BenchmarkStateRightScalars(b *testing.B) {
	total, count := 0.0, 0
	for b.Loop() {
		total += float64(len(Work(text)))
		count++
	}
}

func BenchmarkStateRightOnlyFailuresKept(b *testing.B) {
	var errs []error
	for b.Loop() {
		if err := Validate(text); err != nil {
			errs = append(errs, err)
		}
	}
}

func BenchmarkStateRightSortsCopies(b *testing.B) {
	work := make([]int, len(numbers))
	var array [16]int
	for b.Loop() {
		slices.Sort(slices.Clone(numbers))
		Ordered(numbers)
		work = append(work[:0], numbers...)
		InsertionSort(work)
		own := array
		slices.Sort(own[:])
	}
}

func BenchmarkStateRightShuffled(b *testing.B) {
	xs := shuffled(100)
	for b.Loop() {
		rand.Shuffle(len(xs), func(i, j int) { xs[i], xs[j] = xs[j], xs[i] })
		slices.Sort(xs)
	}
}

func BenchmarkStateRightFieldsRefilled(b *testing.B) {
	points := make([]Point, 64)
	for b.Loop() {
		for i := range points {
			points[i].X = rand.Float64()
		}
		slices.SortFunc(points, func(p, q Point) int { return cmp.Compare(p.X, q.X) })
	}
}

func BenchmarkStateRightOrderedOnPurpose(b *testing.B) {
	xs := shuffled(100)
	slices.Sort(xs)
	for b.Loop() {
		slices.Sort(xs)
	}
}

func BenchmarkStateRightInputsOfN(b *testing.B) {
	inputs := make([][]int, b.N)
	for i := range inputs {
		inputs[i] = shuffled(16)
	}
	b.ResetTimer()
	for i := range b.N {
		slices.Sort(inputs[i])
	}
}

func BenchmarkStateRightReaderRewound(b *testing.B) {
	source := strings.NewReader(text)
	r := bufio.NewReader(source)
	for b.Loop() {
		Lines(r)
		source.Reset(text)
		r.Reset(source)
	}
}

func BenchmarkStateRightReaderOfN(b *testing.B) {
	r := bytes.NewReader(make([]byte, b.N))
	for range b.N {
		if _, err := r.ReadByte(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkStateRightEndlessReader(b *testing.B) {
	r, out := rand.New(rand.NewSource(1)), make([]byte, 8)
	for b.Loop() {
		if _, err := io.ReadFull(r, out); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkStateRightQueueOfN(b *testing.B) {
	queue := shuffled(b.N)
	b.ResetTimer()
	for len(queue) > 0 {
		sink, queue = Opaque(queue[0]), queue[1:]
	}
}

func BenchmarkStateRightQueueEmptied(b *testing.B) {
	var q Queue[string]
	var h Heap
	for i := range b.N {
		q.Put(text)
		q.Take()
		h.Add(i)
		h.Remove()
	}
}

func BenchmarkStateRightJournalReset(b *testing.B) {
	var j Journal
	for b.Loop() {
		j.Print(text)
		j.Keep(text)
		j.Reset()
	}
}

func BenchmarkStateRightRestoredUntimed(b *testing.B) {
	xs := make([]int, len(numbers))
	for range b.N {
		b.StopTimer()
		copy(xs, numbers)
		b.StartTimer()
		Quicksort(xs)
	}
}

func BenchmarkStateRightReversedBack(b *testing.B) {
	xs := rand.Perm(64)
	for b.Loop() {
		sort.Ints(xs)
		Reverse(xs)
	}
}

func BenchmarkStateRightRestoredByDefer(b *testing.B) {
	var buffer bytes.Buffer
	measure(b, func() {
		defer buffer.Reset()
		Render(&buffer, text)
	})
}

func BenchmarkStateRightAppendedToScratch(b *testing.B) {
	scratch := make([]byte, 0, 64)
	for b.Loop() {
		out := AppendRecord(scratch, text)
		sink = len(out)
	}
}

func BenchmarkStateRightReaderOverFreshBuffer(b *testing.B) {
	var buffer bytes.Buffer
	for b.Loop() {
		Render(&buffer, text)
		Lines(&buffer)
	}
}

func BenchmarkStateRightFromPool(b *testing.B) {
	pool := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	for b.Loop() {
		buffer := pool.Get().(*bytes.Buffer)
		buffer.WriteString(text)
		buffer.Reset()
		pool.Put(buffer)
	}
}

func BenchmarkStateRightReadAtOffset(b *testing.B) {
	r, out := strings.NewReader(text), make([]byte, 4)
	for b.Loop() {
		r.ReadAt(out, 0)
	}
}

func BenchmarkStateRightRewoundAtEnd(b *testing.B) {
	r := strings.NewReader(text)
	for b.Loop() {
		if _, _, err := r.ReadRune(); err == io.EOF {
			r.Reset(text)
		}
	}
}

func BenchmarkStateRightScannerReplaced(b *testing.B) {
	s := bufio.NewScanner(strings.NewReader(text))
	for b.Loop() {
		if !s.Scan() {
			s = bufio.NewScanner(strings.NewReader(text))
		}
	}
}

func BenchmarkStateRightRingOfRecent(b *testing.B) {
	recent := make([]int, 0, 16)
	for i := range b.N {
		if len(recent) == cap(recent) {
			recent = recent[:0]
		}
		recent = append(recent, i)
	}
}

func BenchmarkStateRightSortsOptionsOnItsWay(b *testing.B) {
	options := []int{3, 1, 2}
	for b.Loop() {
		Query(lib.Counted, options)
	}
}

func BenchmarkStateRightGrownForEachTurn(b *testing.B) {
	out := make([]byte, 0, b.N*len(text))
	b.ResetTimer()
	for range b.N {
		out = AppendRecord(out, text)
	}
}

func BenchmarkStateRightSwapsTwoBuffers(b *testing.B) {
	front, back := []int{1}, []int(nil)
	for b.Loop() {
		back = append(back[:0], front...)
		front, back = back, front
	}
}

func BenchmarkStateRightFilledUpToLength(b *testing.B) {
	var xs []int
	for i := range b.N {
		for len(xs) < 64 {
			xs = append(xs, i)
		}
		sink = Sum(xs)
	}
}

func BenchmarkStateRightRestoredOutOfSight(b *testing.B) {
	for b.Loop() {
		sinkWords = append(sinkWords, text)
		forget1()
	}
}

func BenchmarkStateRightHoldsItself(b *testing.B) {
	s := &struct{ self any }{}
	s.self = *s
	for b.Loop() {
		own := *s
		runtime.KeepAlive(own)
	}
}
