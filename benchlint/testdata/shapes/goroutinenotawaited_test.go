package shapes

import (
	"hash/crc32"
	"io"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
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

func BenchmarkAwaitRightDeferred(b *testing.B) {
	var wg sync.WaitGroup
	defer wg.Wait()
	for range b.N {
		wg.Go(func() { Work(text) })
	}
}

func BenchmarkAwaitRightEachTurn(b *testing.B) {
	for b.Loop() {
		done := make(chan struct{})
		go func() {
			defer close(done)
			Work(text)
		}()
		<-done
	}
}

func BenchmarkAwaitRightAllReceives(b *testing.B) {
	done := make(chan []string, 8)
	for range b.N {
		go func() { done <- Work(text) }()
	}
	for i := 0; i < b.N; i++ {
		sinkWords = <-done
	}
}

func BenchmarkAwaitRightAllOfFour(b *testing.B) {
	done := make(chan []string)
	for b.Loop() {
		for _, s := range texts {
			go func() { done <- Work(s) }()
		}
		for range texts {
			sinkWords = <-done
		}
	}
}

func BenchmarkAwaitRightTwoAndTwo(b *testing.B) {
	done := make(chan []string)
	for b.Loop() {
		go func() { done <- Work(text) }()
		go func() { done <- Work(text) }()
		<-done
		<-done
	}
}

func BenchmarkAwaitRightClosedAfterWait(b *testing.B) {
	var wg sync.WaitGroup
	results := make(chan []string)
	for range b.N {
		wg.Go(func() { results <- Work(text) })
	}
	go func() {
		wg.Wait()
		close(results)
	}()
	for sinkWords = range results {
	}
}

func BenchmarkAwaitRightPoolDrained(b *testing.B) {
	p := NewPool(4)
	defer p.Drain()
	for range b.N {
		p.Submit(text)
	}
}

func BenchmarkAwaitRightServer(b *testing.B) {
	requests, replies := make(chan string), make(chan []string)
	go func() {
		for s := range requests {
			replies <- Work(s)
		}
	}()
	defer close(requests)
	for b.Loop() {
		requests <- text
		<-replies
	}
}

func BenchmarkAwaitRightBackgroundLoad(b *testing.B) {
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			Work(text)
		}
	}()
	for b.Loop() {
		Work(text)
	}
}

func BenchmarkAwaitRightConsumerOnlyDrains(b *testing.B) {
	numbers := make(chan int, 8)
	go func() {
		for range numbers {
		}
	}()
	for i := range b.N {
		numbers <- i
	}
	close(numbers)
}

func BenchmarkAwaitRightPolled(b *testing.B) {
	var done atomic.Int64
	for range b.N {
		go func() {
			Work(text)
			done.Add(1)
		}()
	}
	for done.Load() < int64(b.N) {
		runtime.Gosched()
	}
}

func BenchmarkAwaitRightSemaphoreFilled(b *testing.B) {
	slots := make(chan bool, 4)
	for range b.N {
		slots <- true
		go func() {
			Work(text)
			<-slots
		}()
	}
	for range cap(slots) {
		slots <- true
	}
}

func BenchmarkAwaitRightThroughPipe(b *testing.B) {
	r, w := io.Pipe()
	go func() {
		defer w.Close()
		for range b.N {
			Render(w, text)
		}
	}()
	sink = Lines(r)
}

func BenchmarkAwaitRightReplyInRequest(b *testing.B) {
	type request struct {
		text  string
		reply chan []string
	}
	requests := make(chan request)
	defer close(requests)
	go func() {
		for r := range requests {
			r.reply <- Work(r.text)
		}
	}()
	reply := make(chan []string, 1)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			requests <- request{text, reply}
			<-reply
		}
	})
}

func BenchmarkAwaitRightGroupOfOwn(b *testing.B) {
	var g group
	for range b.N {
		g.start(func() { Work(text) })
	}
	g.join()
}

func BenchmarkAwaitRightReceivesBySelect(b *testing.B) {
	done := make(chan bool, 1)
	for b.Loop() {
		go func() { Work(text); done <- true }()
		select {
		case <-done:
		case <-time.After(time.Minute):
			b.Fatal("timed out")
		}
	}
}

func BenchmarkAwaitRightJobsCountedByGroup(b *testing.B) {
	var wg sync.WaitGroup
	jobs := make(chan string)
	defer close(jobs)
	go func() {
		for job := range jobs {
			Work(job)
			wg.Done()
		}
	}()
	wg.Add(b.N)
	for range b.N {
		jobs <- text
	}
	wg.Wait()
}

func BenchmarkAwaitRightSharedCountOfWorkers(b *testing.B) {
	workers := runtime.GOMAXPROCS(0)
	done := make(chan bool)
	for range workers {
		go func() {
			times(b.N/workers, func(int) { Work(text) })
			done <- true
		}()
	}
	for i := 0; i < workers; i++ {
		<-done
	}
}

func BenchmarkAwaitRightGenerator(b *testing.B) {
	for b.Loop() {
		for words := range produce(texts) {
			sinkWords = words
		}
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
