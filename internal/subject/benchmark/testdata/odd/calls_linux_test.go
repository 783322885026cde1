package odd

import (
	"runtime"
	"syscall"
	"testing"
	"time"
)

// work makes two reads, three writes and four page faults.
func work() {
	null, _ := syscall.Open("/dev/null", syscall.O_RDWR, 0)
	defer syscall.Close(null)
	var data [1]byte
	for range 2 {
		syscall.Read(null, data[:])
	}
	for range 3 {
		syscall.Write(null, data[:])
	}
	page := syscall.Getpagesize()
	memory, _ := syscall.Mmap(-1, 0, 4*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	for i := range 4 {
		memory[i*page] = 1
	}
	syscall.Munmap(memory)
}

func setUp() {
	for range 100 {
		work()
	}
}

func BenchmarkCallsReset(b *testing.B) {
	setUp()
	b.ResetTimer()
	for range b.N {
		work()
	}
}

func BenchmarkCallsStop(b *testing.B) {
	for range b.N {
		b.StopTimer()
		work()
		b.StartTimer()
		work()
	}
}

func BenchmarkCallsParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			work()
		}
	})
}

// Each operation ends its thread, so most have one that is new.
func BenchmarkCallsThreads(b *testing.B) {
	done := make(chan bool)
	for range b.N {
		go func() {
			runtime.LockOSThread()
			for range 100 {
				work()
			}
			done <- true
		}()
		<-done
	}
}

var garbage []byte

func BenchmarkCallsGarbage(b *testing.B) {
	for range b.N {
		garbage = make([]byte, 4096)
		garbage[0] = 1
	}
}

func BenchmarkCallsNone(b *testing.B) {
	for range b.N {
		for start := time.Now(); time.Since(start) < time.Millisecond; {
		}
	}
}

func BenchmarkCallsSleep(b *testing.B) {
	for range b.N {
		syscall.Nanosleep(&syscall.Timespec{Nsec: 1e5}, nil)
	}
}
