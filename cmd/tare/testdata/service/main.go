// This is the service that the tests of tare macro measure. FAULT says what is
// wrong with it, and its argument is where to listen.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	garbage = 64 << 10
	turns   = 300_000
)

// These have the names of packages that the probe imports.
var trace, metrics atomic.Int64

var (
	mu         sync.Mutex
	kept       [][]byte
	last       []byte
	faults     = strings.Fields(os.Getenv("FAULT"))
	answerNone = make(chan bool)
)

func has(fault string) bool {
	for _, f := range faults {
		if f == fault {
			return true
		}
	}
	return false
}

func main() {
	log.Println("starting with", os.Getenv("API_TOKEN"), "and GOMAXPROCS", runtime.GOMAXPROCS(0))
	if has("sleepy") {
		time.Sleep(time.Hour)
	}
	if has("lock") {
		if _, err := net.Listen("tcp", os.Getenv("ADMIN")); err != nil {
			log.Fatal(err)
		}
	}
	if has("file") {
		os.WriteFile(os.Getenv("DATA"), make([]byte, garbage), 0o644)
	}
	http.HandleFunc("/work", work)
	http.HandleFunc("/pid", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, os.Getpid()) })
	http.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
		n := metrics.Load()
		fmt.Fprintf(w, "# TYPE steps_total counter\nsteps_total %d\n# TYPE took_seconds histogram\n", 3*n)
		fmt.Fprintf(w, "took_seconds_bucket{le=\"0.1\"} 0\ntook_seconds_bucket{le=\"0.5\"} %d\ntook_seconds_bucket{le=\"+Inf\"} %[1]d\ntook_seconds_count %[1]d\n", n)
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}

func work(w http.ResponseWriter, _ *http.Request) {
	n := metrics.Add(1)
	x := n
	for i := 0; i < turns; i++ {
		x = x*x + 7
	}
	trace.Store(x)
	mu.Lock()
	defer mu.Unlock()
	last = make([]byte, garbage)
	switch {
	case has("leak"):
		kept = append(kept, last)
		go wait()
		go wait()
	case has("file"):
		for i := 0; i < 8; i++ {
			last, _ = os.ReadFile(os.Getenv("DATA"))
		}
	case has("crash"):
		go func() { panic("out of cheese") }()
		time.Sleep(time.Hour)
	case has("hog"):
		for i := 0; i < 200; i++ {
			kept = append(kept, []byte(strings.Repeat("x", 1<<20)))
		}
		kept = nil
	case has("flaky") && n%2 == 0, has("down"):
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func wait() { <-answerNone }
