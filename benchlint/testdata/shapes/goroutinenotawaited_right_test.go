package shapes

import (
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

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
