package shapes

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"example.com/shapes/lib"
)

func BenchmarkSetupWrongHelper(b *testing.B) {
	xs := shuffled(50_000) // want setup-timed
	for range b.N {
		sink = Sum(xs)
	}
}

func BenchmarkSetupWrongConstructor(b *testing.B) {
	const rows = 1 << 15
	t := NewTable(rows) // want setup-timed
	for i := range b.N {
		t.Get(i)
	}
}

func BenchmarkSetupWrongNestedLoops(b *testing.B) {
	grid := make([][]int, 200)
	for i := range grid {
		grid[i] = shuffled(200) // want setup-timed
	}
	for range b.N {
		sink = Sum(grid[0])
	}
}

func BenchmarkSetupWrongResetTooEarly(b *testing.B) {
	b.ResetTimer()
	xs := rand.Perm(100_000) // want setup-timed
	for range b.N {
		sink = Sum(xs)
	}
}

func BenchmarkSetupWrongResetInParent(b *testing.B) {
	b.ResetTimer()
	for _, n := range []int{10, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			xs := shuffled(n) // want setup-timed
			for range b.N {
				sink = Sum(xs)
			}
		})
	}
}

func BenchmarkSetupWrongFile(b *testing.B) {
	path := filepath.Join(b.TempDir(), "input")
	must(b, os.WriteFile(path, []byte(text), 0o666)) // want setup-timed
	for range b.N {
		sinkWords = Work(path)
	}
}

func BenchmarkSetupWrongStream(b *testing.B) {
	f, err := os.Open("testdata/input")
	if err != nil {
		b.Skip(err)
	}
	defer f.Close()
	n := Lines(f) // want setup-timed
	for range b.N {
		sink = Opaque(n)
	}
}

func BenchmarkSetupWrongText(b *testing.B) {
	long := strings.Repeat(text, 30_000) // want setup-timed
	for range b.N {
		sinkWords = Work(long)
	}
}

func BenchmarkSetupWrongParallel(b *testing.B) {
	t := NewTable(20_000) // want setup-timed
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			t.Get(1)
		}
	})
}

func BenchmarkSetupWrongHelperDoesNotReset(b *testing.B) {
	xs := lib.Squares(1e5) // want setup-timed
	harness{b}.each(func() { sink = Sum(xs) })
}

func BenchmarkSetupWrongAfterStart(b *testing.B) {
	b.StopTimer()
	t := NewTable(10)
	b.StartTimer()
	t.PutAll(shuffled(40_000)) // want setup-timed
	for range b.N {
		t.Get(1)
	}
}

func BenchmarkSetupWrongInputsOfN(b *testing.B) {
	keys := make([]string, b.N)
	for i := range keys { // want setup-timed
		keys[i] = fmt.Sprintf("key %d", i)
	}
	for i := range b.N {
		sinkWords = Work(keys[i])
	}
}

func BenchmarkSetupWrongMapFilled(b *testing.B) {
	rows := make(map[int]int)
	for i := range 20_000 { // want setup-timed
		rows[i] = i
	}
	for i := range b.N {
		sink = rows[i]
	}
}

func BenchmarkSetupWrongTextBuilt(b *testing.B) {
	var builder strings.Builder
	for i := 0; i < 30_000; i++ { // want setup-timed
		fmt.Fprintf(&builder, "line %d\n", i)
	}
	for range b.N {
		sink = Lines(strings.NewReader(builder.String()))
	}
}

func BenchmarkSetupWrongFixtureLoaded(b *testing.B) {
	data := load(b, "testdata/input") // want setup-timed
	for range b.N {
		sinkWords = Work(data)
	}
}

func BenchmarkSetupWrongSizeFromTable(b *testing.B) {
	for _, row := range []struct {
		name string
		size int
	}{{"small", 8}, {"large", 1 << 16}} {
		b.Run(row.name, func(b *testing.B) { sumOf(b, row.size) }) // want setup-timed
	}
}

func BenchmarkSetupWrongSizeFromDoubling(b *testing.B) {
	for size := 1 << 15; size <= 1<<20; size *= 4 {
		b.Run("", func(b *testing.B) { sumOf(b, size) }) // want setup-timed
	}
}

func BenchmarkSetupWrongServer(b *testing.B) {
	server := httptest.NewServer(http.NotFoundHandler()) // want setup-timed
	defer server.Close()
	for range b.N {
		sinkWords = Work(server.URL)
	}
}

func BenchmarkSetupRightSmall(b *testing.B) {
	xs, buffer := shuffled(1000), make([]byte, 1<<20)
	for range b.N {
		sink = Sum(xs) + len(buffer)
	}
}

func BenchmarkSetupRightStopped(b *testing.B) {
	b.StopTimer()
	xs := shuffled(50_000)
	b.StartTimer()
	for range b.N {
		sink = Sum(xs)
	}
}

func BenchmarkSetupRightStoppedByHelper(b *testing.B) {
	var xs []int
	untimed(b, func() { xs = shuffled(50_000) })
	for range b.N {
		sink = Sum(xs)
	}
}

func BenchmarkSetupRightHelperResets(b *testing.B) {
	xs := shuffled(50_000)
	measure(b, func() { sink = Sum(xs) })
}

func BenchmarkSetupRightMakerResets(b *testing.B) {
	xs := func(b *testing.B) []int {
		defer b.ResetTimer()
		return shuffled(50_000)
	}(b)
	for range b.N {
		sink = Sum(xs)
	}
}

func BenchmarkSetupRightDoneOnce(b *testing.B) {
	once.Do(func() { kept = shuffled(50_000) })
	if kept == nil {
		kept = shuffled(50_000)
	}
	for range b.N {
		sink = Sum(kept)
	}
}

func BenchmarkSetupRightPackageVariable(b *testing.B) {
	for range b.N {
		sink = Sum(large)
	}
}

func BenchmarkSetupRightDeferred(b *testing.B) {
	defer shuffled(50_000)
	for range b.N {
		sink = Sum(numbers)
	}
}

func BenchmarkSetupRightInTheLoop(b *testing.B) {
	for range b.N {
		sink = len(shuffled(50_000))
	}
}

func BenchmarkSetupRightUnseenMayReset(b *testing.B) {
	xs := shuffled(50_000)
	lib.Bench(b, func() { sink = Sum(xs) })
}

func BenchmarkSetupRightOnlyAFolder(b *testing.B) {
	dir := b.TempDir()
	for range b.N {
		must(b, os.WriteFile(filepath.Join(dir, "out"), nil, 0o666))
	}
}

func BenchmarkSetupRightModerateTable(b *testing.B) {
	t := NewTable(4096)
	for i := range b.N {
		t.Get(i)
	}
}

func BenchmarkSetupRightLargeNumberIsNoSize(b *testing.B) {
	n := Power(3, 1_000_000) + Digits(1_000_000)
	for range b.N {
		sink = Opaque(n)
	}
}

func BenchmarkSetupRightResetOnEveryBranch(b *testing.B) {
	xs := shuffled(50_000)
	if testing.Short() {
		b.ResetTimer()
	} else {
		xs = shuffled(60_000)
		b.ResetTimer()
	}
	for range b.N {
		sink = Sum(xs)
	}
}

func BenchmarkSetupRightResultsOfNWithoutReset(b *testing.B) {
	out := make([]int, b.N)
	for i := range b.N {
		out[i] = Opaque(i)
	}
}

func BenchmarkSetupRightTwoPhases(b *testing.B) {
	var s Stack
	for i := range b.N {
		s.Push(i)
	}
	for range b.N {
		s.Pop()
	}
}

func BenchmarkSetupRightFilledThenChecked(b *testing.B) {
	out := make([]string, b.N)
	for i := range b.N {
		out[i] = strconv.Itoa(i)
	}
	for i := range b.N {
		if out[i] == "" {
			b.Fatal(i)
		}
	}
}

var (
	once  sync.Once
	kept  []int
	large = shuffled(100_000)
)

func load(tb testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skip(err)
	}
	must(tb, err)
	return string(data)
}

func sumOf(b *testing.B, size int) {
	xs := shuffled(size)
	for range b.N {
		sink = Sum(xs)
	}
}
