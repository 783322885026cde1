// Package work has eight jobs that are not one light thread: they are parallel, they block, or they have a large heap.
package work

import (
	"bytes"
	"compress/flate"
	"hash/crc32"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A job returns one step of its work, once it has set that up.
type job struct {
	name     string
	parallel bool
	start    func(b *testing.B) (step func(i int))
}

var jobs = []job{
	{"Cache", true, cache},
	{"Log", true, log},
	{"FanOut", false, fanOut},
	{"Ask", false, ask},
	{"Echo", false, echo},
	{"Churn", false, churn},
	{"Search", false, search},
	{"Deflate", false, deflate},
}

// cache reads a map under a lock, and now and then writes it.
func cache(*testing.B) func(int) {
	var mu sync.RWMutex
	entries := make(map[int]int)
	return func(i int) {
		if i%10 == 0 {
			mu.Lock()
			entries[i%64]++
			mu.Unlock()
		}
		mu.RLock()
		_ = entries[i%64]
		mu.RUnlock()
	}
}

func log(*testing.B) func(int) {
	logger := slog.New(slog.NewJSONHandler(io.Discard, nil))
	return func(i int) { logger.Info("served", "status", 200, "bytes", i) }
}

// fanOut checks the parts of a file at once.
func fanOut(*testing.B) func(int) {
	file := make([]byte, 96<<10)
	table := crc32.MakeTable(crc32.Koopman)
	return func(int) {
		var parts sync.WaitGroup
		for part := range slices.Chunk(file, 32<<10) {
			parts.Add(1)
			go func() {
				defer parts.Done()
				crc32.Checksum(part, table)
			}()
		}
		parts.Wait()
	}
}

// ask waits for the answer of another goroutine.
func ask(b *testing.B) func(int) {
	questions, answers := make(chan int), make(chan string)
	go func() {
		for n := range questions {
			answers <- strconv.Itoa(n % 100)
		}
	}()
	b.Cleanup(func() { close(questions) })
	return func(i int) {
		questions <- i
		<-answers
	}
}

// echo sends a message over loopback, and waits for it to come back.
func echo(b *testing.B) func(int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { client.Close() })
	server, err := listener.Accept()
	if err != nil {
		b.Fatal(err)
	}
	go func() {
		defer server.Close()
		io.Copy(struct{ io.Writer }{server}, struct{ io.Reader }{server})
	}()
	message := make([]byte, 128)
	return func(int) {
		client.Write(message)
		io.ReadFull(client, message)
	}
}

// churn replaces the entries of a large table, so that the collector has much to mark.
func churn(*testing.B) func(int) {
	rows := make([][]string, 100_000)
	fill := func(i int) { rows[i] = strings.Fields("north quay berth " + strconv.Itoa(i)) }
	for i := range rows {
		fill(i)
	}
	var next int
	return func(int) {
		fill(next)
		next = (next + 1) % len(rows)
	}
}

var sorted = sync.OnceValue(func() []uint64 {
	keys := make([]uint64, 4<<20)
	for i := range keys {
		keys[i] = uint64(3 * i)
	}
	return keys
})

// search looks for keys in a list that no core's own cache holds.
func search(*testing.B) func(int) {
	keys, random := sorted(), rand.New(rand.NewPCG(1, 2))
	return func(int) { slices.BinarySearch(keys, random.Uint64N(keys[len(keys)-1])) }
}

// deflate stops the timer for each input.
func deflate(b *testing.B) func(int) {
	text := bytes.Repeat([]byte("High water at 06:12, 4.1 m. "), 100)
	writer, _ := flate.NewWriter(io.Discard, flate.BestSpeed)
	return func(int) {
		b.StopTimer()
		writer.Reset(io.Discard)
		b.StartTimer()
		writer.Write(text)
		writer.Close()
	}
}

//go:noinline
func run(step func(int)) {
	for i := range batch {
		step(i)
	}
}
