package why

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/analysis/profdiff"
)

// Objects of this size are always sampled.
const large = 16 << 20

var table, leaked, cached, garbage [][]byte

func loadTable() { table = append(table, make([]byte, 4*large)) }
func leak()      { leaked = append(leaked, make([]byte, large)) }
func fillCache() { cached = append(cached, make([]byte, 2*large)) }
func churn()     { garbage = append(garbage[:0], make([]byte, large)) }

func waitEarly() { wait() }
func waitLate()  { wait() }

// wait blocks more than once, in case a timer has fired before it is waited for.
func wait() {
	for range 10 {
		<-time.After(time.Millisecond)
	}
}

func park(parked chan<- bool, release <-chan bool) {
	parked <- true
	<-release
}

func TestSnapshotsOfOneProcess(t *testing.T) {
	runtime.SetBlockProfileRate(1)
	defer runtime.SetBlockProfileRate(0)
	dir := t.TempDir()
	snapshot := func(name string) {
		garbage = nil
		runtime.GC()
		for _, kind := range []string{"heap", "allocs", "block", "goroutine"} {
			var data bytes.Buffer
			pprof.Lookup(kind).WriteTo(&data, 0)
			os.WriteFile(filepath.Join(dir, name+"."+kind), data.Bytes(), 0o666)
		}
	}
	parked, release := make(chan bool), make(chan bool)
	defer close(release)

	loadTable()
	fillCache()
	waitEarly()
	for _, name := range []string{"early", "late"} {
		leak()
		for range 4 {
			churn()
			go park(parked, release)
			<-parked
		}
		if name == "late" {
			cached = nil // more is freed than leaks
			waitLate()
		}
		snapshot(name)
	}

	// The test's own small allocations are left out.
	const named = "loadTable leak fillCache churn park"
	for sources, want := range map[string]string{
		"early.heap late.heap":           "leak worse, fillCache better",
		"late.heap early.heap":           "leak worse, fillCache better",
		"late.heap late.heap":            "",
		"early.allocs late.allocs":       "leak worse, fillCache better, churn, leak",
		"early.goroutine late.goroutine": "park worse",
	} {
		var in Reading
		for name := range strings.FieldsSeq(sources) {
			in.Sources = append(in.Sources, filepath.Join(dir, name))
		}
		r, err := Read(t.Context(), in)
		if err != nil || len(r.Warnings) > 0 {
			t.Fatal(sources, err, r.Warnings)
		}
		var causes []string
		for _, f := range r.Findings() {
			name := f.Function[strings.LastIndex(f.Function, ".")+1:]
			if strings.Contains(named, name) {
				causes = append(causes, strings.TrimSpace(name+" "+string(f.Direction)))
			}
		}
		if got := strings.Join(causes, ", "); got != want {
			t.Errorf("%s has the causes %q, want %q", sources, got, want)
		}
	}
	table, leaked = nil, nil

	// How the waits rank depends on the machine, but not which of them there were.
	var files [2]*profdiff.File
	for i, name := range []string{"early.block", "late.block"} {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		files[i], _ = profdiff.Parse(data)
	}
	snapshots, ok := profdiff.AsSnapshots(files[0], files[1])
	if !ok {
		t.Fatal("the block profiles are not taken for snapshots")
	}
	waits := fmt.Sprint(snapshots.Between(profdiff.Block).Stacks)
	if !strings.Contains(waits, "waitLate") || strings.Contains(waits, "waitEarly") {
		t.Errorf("the waits between them are %s", waits)
	}
}
