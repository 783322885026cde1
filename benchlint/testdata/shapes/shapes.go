// Package shapes is the code that the benchmarks of each rule measure. A comment
// "want RULE" marks each line that must have a finding; no other may.
package shapes

import (
	"bufio"
	"errors"
	"io"
	"math/bits"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

func Work(s string) []string { return strings.Fields(strings.ToUpper(s)) }

func Parse(s string) (int, error) { return strconv.Atoi(s) }

func Validate(s string) error {
	if s == "" {
		return errors.New("empty")
	}
	return nil
}

func Scramble(x uint64) uint64 { return bits.RotateLeft64(x*0x9e3779b97f4a7c15, 13) ^ x }

func Clamp(x, low, high int) int {
	if x < low {
		return low
	}
	return min(x, high)
}

func DivMod(x, y int) (int, int) { return x / y, x % y }

func Larger[T int | float64](x, y T) T {
	if x > y {
		return x
	}
	return y
}

//go:noinline
func Opaque(x int) int { return x * 3 }

func Avalanche(x uint64) uint64 {
	x = Scramble(x) + Scramble(x>>1)
	x = Scramble(x) + Scramble(x>>2)
	return Scramble(x) + Scramble(x>>3)
}

func Sum(xs []int) (total int) {
	for _, x := range xs {
		total += x
	}
	return total
}

func Find(xs []int, x int) int {
	for i, y := range xs {
		if x == y {
			return i
		}
	}
	return -1
}

func GCD(x, y int) int {
	for y != 0 {
		x, y = y, x%y
	}
	return x
}

func Digits(n int) (digits int) {
	for ; n > 0; n /= 10 {
		digits++
	}
	return digits
}

func Fib(n int) int {
	if n < 2 {
		return n
	}
	return Fib(n-1) + Fib(n-2)
}

func Factorial(n int) int {
	product := 1
	for i := 2; i <= n; i++ {
		product *= i
	}
	return product
}

func Sieve(n int) (count int) {
	crossed := make([]bool, n+1)
	for i := range crossed {
		if i >= 2 && !crossed[i] {
			count++
			for j := 2 * i; j <= n; j += i {
				crossed[j] = true
			}
		}
	}
	return count
}

func InsertionSort(xs []int) {
	for i := 1; i < len(xs); i++ {
		for j := i; j > 0 && xs[j] < xs[j-1]; j-- {
			xs[j], xs[j-1] = xs[j-1], xs[j]
		}
	}
}

func Order(xs []int) { sort.Ints(xs) }

func Ordered(xs []int) []int {
	xs = append([]int(nil), xs...)
	slices.Sort(xs)
	return xs
}

func Lines(r io.Reader) (n int) {
	for s := bufio.NewScanner(r); s.Scan(); {
		n++
	}
	return n
}

func Render(w io.Writer, s string) { _, _ = io.WriteString(w, s) }

func AppendRecord(dst []byte, s string) []byte { return append(append(dst, s...), '\n') }

type Point struct{ X, Y float64 }

func (p Point) Dot(q Point) float64 { return p.X*q.X + p.Y*q.Y }

func (p *Point) Scale(by float64) float64 { p.X *= by; return p.X }

type Counter struct {
	N    int
	hits atomic.Int64
}

func (c *Counter) Hit() int64 { return c.hits.Add(1) }

type Stack struct{ items []int }

func (s *Stack) Push(x int) { s.items = append(s.items, x) }
func (s *Stack) Clear()     { s.items = s.items[:0] }
func (s *Stack) Len() int   { return len(s.items) }

func (s *Stack) Pop() int {
	x := s.items[len(s.items)-1]
	s.items = s.items[:len(s.items)-1]
	return x
}

// A Window keeps the last sixteen numbers.
type Window struct{ items []int }

func (w *Window) Add(x int) {
	if w.items = append(w.items, x); len(w.items) > 16 {
		w.items = w.items[1:]
	}
}

type Table struct {
	mu   sync.Mutex
	rows map[int]string
}

func NewTable(rows int) *Table {
	t := &Table{rows: make(map[int]string)}
	for i := range rows {
		t.Put(i, "row")
	}
	return t
}

func (t *Table) Put(key int, s string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows[key] = s
}

func (t *Table) PutAll(keys []int) {
	for _, key := range keys {
		t.Put(key, "row")
	}
}

func (t *Table) Get(key int) (string, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, ok := t.rows[key]
	return s, ok
}

func (t *Table) Touch(key int) error { t.Put(key, ""); return nil }

type Pool struct {
	jobs chan string
	wg   sync.WaitGroup
}

func NewPool(workers int) *Pool {
	p := &Pool{jobs: make(chan string, 1024)}
	for range workers {
		p.wg.Add(1)
		go p.serve()
	}
	return p
}

func (p *Pool) serve() {
	defer p.wg.Done()
	for job := range p.jobs {
		Work(job)
	}
}

func (p *Pool) Submit(job string) { p.jobs <- job }
func (p *Pool) Abandon()          { close(p.jobs) }
func (p *Pool) Drain()            { close(p.jobs); p.wg.Wait() }
