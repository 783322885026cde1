package shapes

import (
	"hash/crc32"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"
)

func BenchmarkAwaitWrongSleeps(b *testing.B) {
	for range b.N {
		go Work(text) // want goroutine-not-awaited
	}
	time.Sleep(time.Millisecond)
}

func BenchmarkAwaitWrongWaitAfterStop(b *testing.B) {
	var wg sync.WaitGroup
	for range b.N {
		wg.Go(func() { Work(text) }) // want goroutine-not-awaited
	}
	b.StopTimer()
	wg.Wait()
}

func BenchmarkAwaitWrongWaitAfterLoopCall(b *testing.B) {
	var wg sync.WaitGroup
	for b.Loop() {
		wg.Go(func() { Work(text) }) // want goroutine-not-awaited
	}
	wg.Wait()
}

func BenchmarkAwaitWrongWaitInCleanup(b *testing.B) {
	var wg sync.WaitGroup
	b.Cleanup(wg.Wait)
	for range b.N {
		wg.Go(func() { Work(text) }) // want goroutine-not-awaited
	}
}

func BenchmarkAwaitWrongAddsItself(b *testing.B) {
	var wg sync.WaitGroup
	for range b.N {
		go func() { // want goroutine-not-awaited
			wg.Add(1)
			defer wg.Done()
			Work(text)
		}()
	}
	wg.Wait()
}

func BenchmarkAwaitWrongWaitsForAnother(b *testing.B) {
	var wg, other sync.WaitGroup
	for range b.N {
		wg.Go(func() { Work(text) }) // want goroutine-not-awaited
	}
	other.Wait()
}

func BenchmarkAwaitWrongOneReceive(b *testing.B) {
	done := make(chan []string, b.N)
	for range b.N {
		go func() { done <- Work(text) }() // want goroutine-not-awaited
	}
	<-done
}

func BenchmarkAwaitWrongFirstOfFour(b *testing.B) {
	for b.Loop() {
		done := make(chan []string, len(texts))
		for _, s := range texts {
			go func() { done <- Work(s) }() // want goroutine-not-awaited
		}
		sinkWords = <-done
	}
}

func BenchmarkAwaitWrongOneWorkerOfSeveral(b *testing.B) {
	workers := runtime.GOMAXPROCS(0)
	done := make(chan bool, workers)
	for range workers {
		go func() { // want goroutine-not-awaited
			for range b.N / workers {
				Work(text)
			}
			done <- true
		}()
	}
	<-done
}

func BenchmarkAwaitWrongLoopInGoroutine(b *testing.B) {
	go func() { // want goroutine-not-awaited
		for range b.N {
			Work(text)
		}
	}()
}

func BenchmarkAwaitWrongQueueOnlyClosed(b *testing.B) {
	jobs := make(chan string, 64)
	for range 4 {
		go func() { // want goroutine-not-awaited
			for job := range jobs {
				Work(job)
			}
		}()
	}
	for range b.N {
		jobs <- text
	}
	close(jobs)
}

func BenchmarkAwaitWrongPoolAbandoned(b *testing.B) {
	p := NewPool(4) // want goroutine-not-awaited
	defer p.Abandon()
	for range b.N {
		p.Submit(text)
	}
}

func BenchmarkAwaitWrongInHelper(b *testing.B) {
	for range b.N {
		launch(func() { sinkBits = Scramble(seed) }) // want goroutine-not-awaited
	}
}

func BenchmarkAwaitWrongOnlyCounts(b *testing.B) {
	var c Counter
	for range b.N {
		go c.Hit() // want goroutine-not-awaited
	}
}

func BenchmarkAwaitWrongOneShort(b *testing.B) {
	const workers = 4
	done := make(chan struct{}, workers)
	for range b.N {
		for range workers {
			go func() { // want goroutine-not-awaited
				Work(text)
				done <- struct{}{}
			}()
		}
		for range workers - 1 {
			<-done
		}
	}
}

func BenchmarkAwaitWrongHalfOfThem(b *testing.B) {
	done := make(chan bool, b.N)
	for range b.N {
		go func() { Work(text); done <- true }() // want goroutine-not-awaited
	}
	for range b.N / 2 {
		<-done
	}
}

func BenchmarkAwaitWrongWorkerFunction(b *testing.B) {
	jobs := make(chan string, b.N)
	go consume(jobs) // want goroutine-not-awaited
	for i := range b.N {
		jobs <- strconv.Itoa(i)
	}
	close(jobs)
	time.Sleep(time.Millisecond)
}

func BenchmarkAwaitWrongWorkerSelects(b *testing.B) {
	jobs, quit := make(chan string, 8), make(chan struct{})
	defer close(quit)
	go func() { // want goroutine-not-awaited
		for {
			select {
			case job := <-jobs:
				Work(job)
			case <-quit:
				return
			}
		}
	}()
	for range b.N {
		jobs <- text
	}
}

func BenchmarkAwaitWrongDrainedAfterStop(b *testing.B) {
	p := NewPool(2) // want goroutine-not-awaited
	for range b.N {
		p.Submit(text)
	}
	b.StopTimer()
	p.Drain()
}

func BenchmarkAwaitWrongWaitsOnlyForStart(b *testing.B) {
	for range b.N {
		started := make(chan struct{})
		go func() { // want goroutine-not-awaited
			close(started)
			Work(text)
		}()
		<-started
	}
}

func BenchmarkAwaitWrongDoneBeforeWork(b *testing.B) {
	var wg sync.WaitGroup
	for range b.N {
		wg.Add(1)
		go func() { // want goroutine-not-awaited
			wg.Done()
			Work(text)
		}()
	}
	wg.Wait()
}

func BenchmarkAwaitWrongHashesInputAfterwards(b *testing.B) {
	for range b.N {
		go Work(text) // want goroutine-not-awaited
		sink += int(crc32.ChecksumIEEE(nil))
	}
}

func BenchmarkAwaitWrongOnlyAssigns(b *testing.B) {
	for i := range b.N {
		go func() { sink = i * i }() // want goroutine-not-awaited
	}
}

func launch(f func()) { go f() }

func consume(jobs <-chan string) {
	for job := range jobs {
		Work(job)
	}
}

func produce(texts []string) <-chan []string {
	out := make(chan []string)
	go func() {
		defer close(out)
		for _, s := range texts {
			out <- Work(s)
		}
	}()
	return out
}

type group struct {
	started int
	done    chan bool
}

func (g *group) start(f func()) {
	if g.done == nil {
		g.done = make(chan bool)
	}
	g.started++
	go func() { f(); g.done <- true }()
}

func (g *group) join() {
	for ; g.started > 0; g.started-- {
		<-g.done
	}
}
