package shapes

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/shapes/lib"
)

func BenchmarkStateWrongAppended(b *testing.B) {
	var all []string
	for b.Loop() {
		all = append(all, Work(text)...) // want state-carried
	}
}

func BenchmarkStateWrongSmallCapacity(b *testing.B) {
	all := make([]int, 0, 1024)
	for i := range b.N {
		all = append(all, Opaque(i)) // want state-carried
	}
}

func BenchmarkStateWrongPackageVariable(b *testing.B) {
	for range b.N {
		sinkWords = append(sinkWords, text) // want state-carried
	}
}

func BenchmarkStateWrongString(b *testing.B) {
	s := ""
	for range b.N {
		s += text // want state-carried
	}
	sink = len(s)
}

func BenchmarkStateWrongInInnerLoop(b *testing.B) {
	var s string
	for b.Loop() {
		for _, word := range texts {
			s = s + word // want state-carried
		}
	}
}

func BenchmarkStateWrongFiltered(b *testing.B) {
	var even []int
	for b.Loop() {
		for _, x := range numbers {
			if x%2 == 0 {
				even = append(even, x) // want state-carried
			}
		}
	}
}

func BenchmarkStateWrongAppendFunction(b *testing.B) {
	var out []byte
	for i := range b.N {
		out = strconv.AppendInt(out, int64(i), 10) // want state-carried
	}
}

func BenchmarkStateWrongOwnAppendFunction(b *testing.B) {
	out := make([]byte, 0, 64)
	for b.Loop() {
		out = AppendRecord(out, text) // want state-carried
	}
}

func BenchmarkStateWrongMethod(b *testing.B) {
	s := new(Stack)
	for i := range b.N {
		s.Push(i) // want state-carried
	}
}

func BenchmarkStateWrongTwoPushesOnePop(b *testing.B) {
	var s Stack
	for i := range b.N {
		s.Push(i) // want state-carried
		s.Push(i)
		s.Pop()
	}
}

func BenchmarkStateWrongBuilder(b *testing.B) {
	var builder strings.Builder
	for b.Loop() {
		builder.WriteString(text) // want state-carried
		sink = len(builder.String())
	}
}

func BenchmarkStateWrongBufferAsWriter(b *testing.B) {
	buffer := new(bytes.Buffer)
	for b.Loop() {
		Render(buffer, text) // want state-carried
	}
}

func BenchmarkStateWrongBufferBehindEncoder(b *testing.B) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	for b.Loop() {
		must(b, encoder.Encode(texts)) // want state-carried
	}
}

func BenchmarkStateWrongResetOutsideLoop(b *testing.B) {
	buffer := bytes.NewBuffer(nil)
	buffer.Reset()
	for b.Loop() {
		fmt.Fprintln(buffer, text) // want state-carried
	}
}

func BenchmarkStateWrongSortedAlias(b *testing.B) {
	xs := shuffled(100)
	for b.Loop() {
		work := xs[:]
		sort.Slice(work, func(i, j int) bool { return work[i] < work[j] }) // want state-carried
	}
}

func BenchmarkStateWrongSortedByCallee(b *testing.B) {
	for b.Loop() {
		Order(numbers) // want state-carried
	}
}

func BenchmarkStateWrongSortedByHand(b *testing.B) {
	xs := shuffled(100)
	measure(b, func() { InsertionSort(xs) }) // want state-carried
}

func BenchmarkStateWrongSortedElsewhere(b *testing.B) {
	xs := shuffled(100)
	for b.Loop() {
		lib.SortScores(xs) // want state-carried
	}
}

func BenchmarkStateWrongCopiedOnce(b *testing.B) {
	work := slices.Clone(numbers)
	for b.Loop() {
		sort.Sort(sort.Reverse(sort.IntSlice(work))) // want state-carried
	}
}

func BenchmarkStateWrongCopiedTheWrongWay(b *testing.B) {
	work, spare := shuffled(8), make([]int, 8)
	for b.Loop() {
		copy(spare, work)
		slices.Sort(work) // want state-carried
	}
}

func BenchmarkStateWrongPoolOfInputs(b *testing.B) {
	pool := [][]int{shuffled(64), shuffled(64)}
	for i := range b.N {
		slices.Sort(pool[i%len(pool)]) // want state-carried
	}
}

func BenchmarkStateWrongReader(b *testing.B) {
	r := bytes.NewReader([]byte(text))
	for b.Loop() {
		if _, err := io.ReadAll(r); err != nil { // want state-carried
			b.Fatal(err)
		}
	}
}

func BenchmarkStateWrongBufferAsReader(b *testing.B) {
	r := bytes.NewBufferString(text)
	for range b.N {
		sink = Lines(r) // want state-carried
	}
}

func BenchmarkStateWrongScanner(b *testing.B) {
	s := bufio.NewScanner(strings.NewReader(text))
	s.Split(bufio.ScanWords)
	for b.Loop() {
		for s.Scan() { // want state-carried
			sink++
		}
	}
}

func BenchmarkStateWrongDecoder(b *testing.B) {
	d := json.NewDecoder(strings.NewReader("[1]"))
	for b.Loop() {
		var xs []int
		if err := d.Decode(&xs); err != nil && err != io.EOF { // want state-carried
			b.Fatal(err)
		}
	}
}

func BenchmarkStateWrongConsumed(b *testing.B) {
	rest := shuffled(100)
	for b.Loop() {
		for len(rest) > 0 {
			sink += rest[0]
			rest = rest[1:] // want state-carried
		}
	}
}

func BenchmarkStateWrongConsumedText(b *testing.B) {
	rest := text
	for b.Loop() {
		for rest != "" {
			_, size := utf8.DecodeRuneInString(rest)
			rest = rest[size:] // want state-carried
		}
	}
}

func BenchmarkStateWrongInParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		var own []byte
		for pb.Next() {
			own = append(own, text...) // want state-carried
		}
	})
}

func BenchmarkStateWrongBuilderInField(b *testing.B) {
	var j Journal
	for b.Loop() {
		j.Print(text) // want state-carried
	}
}

func BenchmarkStateWrongUnderLock(b *testing.B) {
	j := &Journal{}
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			j.Keep(text) // want state-carried
		}
	})
}

func BenchmarkStateWrongGeneric(b *testing.B) {
	var q Queue[string]
	for range b.N {
		q.Put(text) // want state-carried
	}
}

func BenchmarkStateWrongNamedSlice(b *testing.B) {
	var h Heap
	for i := range b.N {
		h.Add(i) // want state-carried
	}
}

func BenchmarkStateWrongScannerInField(b *testing.B) {
	l := NewLexer(strings.NewReader(text))
	for b.Loop() {
		l.Next() // want state-carried
	}
}

func BenchmarkStateWrongSortedAfterGuard(b *testing.B) {
	xs := rand.Perm(64)
	for b.Loop() {
		TopInPlace(xs) // want state-carried
	}
}

func BenchmarkStateWrongSortedRecursively(b *testing.B) {
	xs := rand.Perm(64)
	for b.Loop() {
		Quicksort(xs) // want state-carried
	}
}

func BenchmarkStateWrongSortedThenChecked(b *testing.B) {
	xs := rand.Perm(64)
	for b.Loop() {
		slices.Sort(xs) // want state-carried
		if !slices.IsSorted(xs) || slices.Max(xs) < 0 {
			b.Fatal(xs)
		}
	}
}

func BenchmarkStateWrongSortedInChild(b *testing.B) {
	for _, n := range []int{8, 64} {
		xs := rand.Perm(n)
		b.Run("", func(b *testing.B) {
			for b.Loop() {
				sort.Ints(xs) // want state-carried
			}
		})
	}
}

func BenchmarkStateWrongSortedFieldOfRow(b *testing.B) {
	for _, row := range []struct{ xs []int }{{rand.Perm(8)}} {
		b.Run("", func(b *testing.B) {
			for b.Loop() {
				own := row
				sort.Ints(own.xs) // want state-carried
			}
		})
	}
}

func BenchmarkStateWrongThroughBufferedWriter(b *testing.B) {
	var buffer bytes.Buffer
	w := bufio.NewWriter(&buffer)
	for b.Loop() {
		w.WriteString(text) // want state-carried
		w.Flush()
	}
}

func BenchmarkStateWrongCopiedToDiscard(b *testing.B) {
	r := strings.NewReader(text)
	for b.Loop() {
		io.Copy(io.Discard, r) // want state-carried
	}
}

func BenchmarkStateWrongFilledBufferRead(b *testing.B) {
	var buffer bytes.Buffer
	buffer.WriteString(text)
	for b.Loop() {
		Lines(&buffer) // want state-carried
	}
}

func BenchmarkStateWrongMapOfSlices(b *testing.B) {
	groups := map[string][]int{}
	for i := range b.N {
		groups["all"] = append(groups["all"], i) // want state-carried
	}
}

func BenchmarkStateWrongPrepended(b *testing.B) {
	var s []int
	for i := range b.N {
		s = slices.Insert(s, 0, i) // want state-carried
	}
}

func BenchmarkStateWrongFormattedOntoItself(b *testing.B) {
	s := ""
	for i := range b.N {
		s = fmt.Sprintf("%s,%d", s, i) // want state-carried
	}
}

func forget1() { forget2() }
func forget2() { forget3() }
func forget3() { forget4() }
func forget4() { forget5() }
func forget5() { sinkWords = nil }
