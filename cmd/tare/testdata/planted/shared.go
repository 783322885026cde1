package planted

import "sync"

// A Ledger is shared by goroutines.
type Ledger struct {
	mu  sync.Mutex
	sum uint64
}

// Add does its work outside the lock.
func (l *Ledger) Add(x uint64) {
	x = scramble(scramble(x))
	l.mu.Lock()
	l.sum += x
	l.mu.Unlock()
}

func newQueue() chan int {
	return make(chan int, 256)
}

// Pump passes numbers to another goroutine.
func Pump(n int) (sum int) {
	queue := newQueue()
	go func() {
		for i := 0; i < n; i++ {
			queue <- i
		}
		close(queue)
	}()
	for v := range queue {
		sum += v
	}
	return sum
}

// Flush has nothing to wait for.
func Flush(data []byte) uint64 {
	sum := hash(data)
	return sum
}

type node struct {
	next *node
	pad  [6]int
}

// Chain makes garbage.
func Chain(n int) (length int) {
	var first *node
	for i := 0; i < n; i++ {
		first = &node{next: first}
	}
	kept = first
	return n
}
