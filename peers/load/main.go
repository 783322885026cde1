//go:build linux

// Load measures the processor time and memory that tare load, hey and wrk need,
// against one server on loopback. From the folder above:
//
//	go run ./load
//
// It builds tare and hey, and needs wrk on the PATH. The tools take turns, and
// the server counts their requests.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"github.com/tare/tare/internal/sys/procfs"
)

// A tool is a command line, without its URL, and what each of its runs cost.
type tool struct {
	name   string
	words  []string
	micros []float64 // of processor time, per request
	rates  []float64
	peaks  []float64 // MB
}

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 5, "runs of each tool")
	seconds := flag.Int("seconds", 3, "the length of a run")
	flag.Parse()
	if err := compare(max(*rounds, 1), fmt.Sprintf("%ds", max(*seconds, 1))); err != nil {
		log.Fatal(err)
	}
}

func compare(rounds int, length string) error {
	dir, err := os.MkdirTemp("", "tare-load-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, path := range []string{"./cmd/tare", "github.com/rakyll/hey@v0.1.5"} {
		install := exec.Command("go", "install", path)
		install.Dir, install.Env = "..", append(os.Environ(), "GOBIN="+dir)
		if out, err := install.CombinedOutput(); err != nil {
			return fmt.Errorf("go install %s: %w\n%s", path, err, out)
		}
	}
	var served atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		served.Add(1)
		io.WriteString(w, "twenty bytes of body")
	}))
	defer server.Close()

	tare := &tool{name: "tare", words: []string{filepath.Join(dir, "tare"), "load", "-c", "50", "-z", length}}
	hey := &tool{name: "hey", words: []string{filepath.Join(dir, "hey"), "-c", "50", "-z", length}}
	wrk := &tool{name: "wrk", words: []string{"wrk", "-c", "50", "-d", length}}
	tools := []*tool{tare, hey, wrk}
	for round := range rounds {
		for i := range tools {
			if err := tools[(round+i)%len(tools)].run(server.URL, dir, &served); err != nil {
				return err
			}
		}
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tCPU µs/request\ttare's ratio\tpeak MB\ttare's ratio\trequests/s\t")
	for _, t := range tools {
		fmt.Fprintf(table, "%s\t%.1f\t%.2f\t%.1f\t%.2f\t%.0f\t\n", t.name,
			median(t.micros), median(tare.micros)/median(t.micros), median(t.peaks), median(tare.peaks)/median(t.peaks), median(t.rates))
	}
	return table.Flush()
}

func (t *tool) run(url, dir string, served *atomic.Int64) error {
	var out strings.Builder
	cmd := exec.Command(t.words[0], append(t.words[1:], url)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "TARE_RUNS="+dir), &out, &out
	served.Store(0)
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	peak := make(chan float64, 1)
	go func() { peak <- watchMemory(cmd.Process.Pid) }()
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w\n%s", t.name, err, &out)
	}
	requests, cpu := float64(served.Load()), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	t.micros = append(t.micros, cpu.Seconds()*1e6/requests)
	t.rates = append(t.rates, requests/time.Since(start).Seconds())
	t.peaks = append(t.peaks, <-peak)
	return nil
}

// watchMemory returns the peak resident megabytes of a process, once that ends.
// The figure that wait gives would include those of this one, from before exec.
func watchMemory(pid int) (megabytes float64) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		_, peak := procfs.Memory(procfs.Root(), pid)
		if peak == 0 {
			return megabytes
		}
		megabytes = float64(peak) / 1e6
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
