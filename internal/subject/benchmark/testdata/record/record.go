// Package record does work that every kind of profile sees.
package record

import (
	"sync"
	"time"
)

var Sink []byte

// Each of these is the same work under its own name.

//go:noinline
func SetUp() { work(30) }

//go:noinline
func Untimed() { work(2) }

//go:noinline
func Timed() { work(2) }

// work allocates 1 MiB, computes, and waits for a lock, n times.
func work(n int) {
	for range n {
		var mu sync.Mutex
		mu.Lock()
		done := make(chan bool)
		go func() {
			mu.Lock()
			close(done)
		}()
		Sink = make([]byte, 1<<20)
		for range 4 {
			for i := range Sink {
				Sink[i] += byte(i)
			}
		}
		time.Sleep(time.Millisecond)
		mu.Unlock()
		<-done
	}
}
