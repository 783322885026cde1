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

func IsPrime(n int) bool {
	for d := 2; d*d <= n; d++ {
		if n%d == 0 {
			return false
		}
	}
	return n > 1
}

func Pad(s string, width int) string {
	for len(s) < width {
		s = " " + s
	}
	return s
}

func Power(base, exponent int) int {
	result := 1
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}

func Multiples(limit int) (multiples []int) {
	crossed := make([]bool, limit)
	for p := 2; p < limit; p++ {
		if !crossed[p] {
			multiples = append(multiples, p)
			for q := p * p; q < limit; q += p {
				crossed[q] = true
			}
		}
	}
	return multiples
}

func Median(xs []int) int { return Ordered(xs)[len(xs)/2] }

func TopInPlace(xs []int) int {
	if len(xs) == 0 {
		return 0
	}
	sort.Sort(sort.Reverse(sort.IntSlice(xs)))
	return xs[0]
}

func Reverse(xs []int) {
	for i, j := 0, len(xs)-1; i < j; i, j = i+1, j-1 {
		xs[i], xs[j] = xs[j], xs[i]
	}
}

func Quicksort(xs []int) {
	if len(xs) < 2 {
		return
	}
	split := 0
	for i := 1; i < len(xs); i++ {
		if xs[i] < xs[0] {
			split++
			xs[i], xs[split] = xs[split], xs[i]
		}
	}
	xs[0], xs[split] = xs[split], xs[0]
	Quicksort(xs[:split])
	Quicksort(xs[split+1:])
}

type Colour uint32

func (c Colour) Red() uint8 { return uint8(c >> 16) }

func Kind(c byte) int {
	switch {
	case c >= '0' && c <= '9':
		return 1
	case c == ' ', c == '\t':
		return 2
	}
	return 0
}

var weights = [4]int{1, 2, 4, 8}

func Weigh(i int) int { return weights[i&3] }

// A Journal writes lines to memory.
type Journal struct {
	mu    sync.Mutex
	out   strings.Builder
	lines []string
}

func (j *Journal) Print(s string) { j.out.WriteString(s) }

func (j *Journal) Keep(s string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, s)
}

func (j *Journal) Reset() { j.out.Reset(); j.lines = nil }

// A Lexer reads words.
type Lexer struct{ words *bufio.Scanner }

func NewLexer(r io.Reader) *Lexer { return &Lexer{bufio.NewScanner(r)} }

func (l *Lexer) Next() (string, bool) {
	if !l.words.Scan() {
		return "", false
	}
	return l.words.Text(), true
}

// A Queue is a slice with a moving head.
type Queue[T any] struct {
	items []T
	head  int
}

func (q *Queue[T]) Put(x T) { q.items = append(q.items, x) }

func (q *Queue[T]) Take() (x T, ok bool) {
	if q.head == len(q.items) {
		return x, false
	}
	x = q.items[q.head]
	if q.head++; q.head == len(q.items) {
		q.items, q.head = q.items[:0], 0
	}
	return x, true
}

// A Heap is a slice that may be empty when popped.
type Heap []int

func (h *Heap) Add(x int) { *h = append(*h, x) }

func (h *Heap) Remove() (int, bool) {
	if len(*h) == 0 {
		return 0, false
	}
	x := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return x, true
}

func Query(index func(int) int, options []int) int {
	slices.Sort(options)
	return index(options[0])
}

func Composites(limit int) []bool {
	crossed := make([]bool, limit+1)
	for p := 2; p*p <= limit; p++ {
		for q := p * p; q <= limit; q += p {
			crossed[q] = true
		}
	}
	return crossed
}

func FibLoop(n int) int {
	previous, next := 0, 1
	for i := 2; i <= n; i++ {
		previous, next = next, previous+next
	}
	return next
}

func Pairs(xs []int) (equal int) {
	for i := range xs {
		for j := i + 1; j < len(xs); j++ {
			if xs[i] == xs[j] {
				equal++
			}
		}
	}
	return equal
}

func Grid(n int) [][]int {
	rows := make([][]int, n)
	for i := range rows {
		rows[i] = make([]int, n)
	}
	return rows
}

type Sorted struct{ keys []int }

func NewSorted(keys []int) *Sorted {
	own := make([]int, len(keys))
	copy(own, keys)
	sort.Slice(own, func(i, j int) bool { return own[i] < own[j] })
	return &Sorted{own}
}

func (s *Sorted) Has(key int) bool { _, ok := slices.BinarySearch(s.keys, key); return ok }

func Largest(xs []int) int {
	at := 0
	for i, x := range xs {
		if x > xs[at] {
			at = i
		}
	}
	return xs[at]
}
