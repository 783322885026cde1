// Shapes writes a trace of one shape of concurrent program: shapes NAME FILE.
package main

import (
	"log"
	"os"
	"runtime"
	"runtime/trace"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

var shapes = map[string]func(){
	"serial": func() { work(100_000) },
	"relay": func() {
		for range 50 {
			each(1, func(int) { work(2000) })
		}
	},
	"straggler": func() { each(4, func(i int) { work(2000 + i/3*100_000) }) },
	"producer":  func() { pool(4, 0, 100, func() { work(1000) }, func() { work(20) }) },
	"tiny":      func() { each(3000, func(int) {}) },
	"chatter":   func() { pool(4, 0, 3000, func() {}, func() {}) },
	"semaphore": semaphore,
	"funnel":    funnel,
	"lock":      func() { locked(8, 50, func() { work(200) }, func() { work(10) }) },
	"hammer":    func() { locked(8, 2_000_000, func() {}, func() {}) },
	"sleeper":   func() { locked(8, 5, func() { time.Sleep(time.Millisecond) }, func() {}) },
	"worker":    func() { pool(1, 0, 100, func() {}, func() { work(1000) }) },
	"callers":   func() { pool(2, 0, 40, func() {}, func() { time.Sleep(2 * time.Millisecond) }) },
	"pair":      func() { each(2, func(int) { work(50_000) }) },

	"parallel": func() { each(64, func(int) { work(3000) }) },
	"pool":     func() { pool(runtime.GOMAXPROCS(0), 0, 200, func() {}, func() { work(1000) }) },
	"buffered": func() { pool(4, 1<<16, 1<<16, func() {}, func() { work(2) }) },
	"narrowed": func() {
		runtime.GOMAXPROCS(2)
		each(2, func(int) { work(50_000) })
	},
	"polite":  func() { locked(16, 50, func() {}, func() { work(200) }) },
	"garbage": garbage,
	"idle":    func() { each(20, func(int) { time.Sleep(50 * time.Millisecond) }) },

	// It goes on until the trace has as many megabytes as the third argument says.
	"flood": flood,
}

func main() {
	file, err := os.Create(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	go func() { <-make(chan int) }() // parked throughout
	runtime.Gosched()
	trace.Start(file)
	shapes[os.Args[1]]()
	trace.Stop()
}

var sink atomic.Uint64

// work computes for about n microseconds.
func work(n int) {
	x := uint64(n)
	for range 700 * n {
		x = x*6364136223846793005 + 1
	}
	sink.Store(x)
}

func each(n int, f func(int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Add(1)
		go func() { // line: each
			defer wg.Done()
			f(i)
		}()
	}
	wg.Wait() // line: join
}

func pool(workers, buffer, jobs int, produce, consume func()) {
	queue := make(chan int, buffer)
	var wg sync.WaitGroup
	for range workers {
		wg.Add(1)
		go func() { // line: pool
			defer wg.Done()
			for range queue { // line: receive
				consume()
			}
		}()
	}
	for i := range jobs {
		produce()
		queue <- i // line: send
	}
	close(queue)
	wg.Wait()
}

func locked(goroutines, turns int, inside, outside func()) {
	var mu sync.Mutex
	each(goroutines, func(int) {
		for range turns {
			outside()
			mu.Lock() // line: lock
			inside()
			mu.Unlock()
		}
	})
}

func semaphore() {
	slots := make(chan int, 1)
	each(8, func(int) {
		for range 10 {
			slots <- 1 // line: semaphore
			work(1000)
			<-slots
		}
	})
}

func funnel() {
	results := make(chan int)
	go each(8, func(int) {
		for range 10 {
			work(20)
			results <- 1 // line: funnel
		}
	})
	for range 80 {
		<-results
		work(1000)
	}
}

func garbage() {
	each(8, func(int) {
		var kept [64][]*int
		for i := range 20_000 {
			kept[i%len(kept)] = make([]*int, 100+i%100)
			work(1)
		}
	})
}

func flood() {
	megabytes, err := strconv.Atoi(os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	for {
		each(10_000, func(int) {})
		if info, err := os.Stat(os.Args[2]); err != nil || info.Size() >= int64(megabytes)*1e6 {
			return
		}
	}
}
