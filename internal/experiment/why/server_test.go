package why

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
)

var hoard []byte

func read(t *testing.T, address string) (*cause.Report, error) {
	dir, _ := os.Getwd()
	return Read(t.Context(), Reading{Sources: []string{address}, Dir: dir, Length: time.Second, SaveIn: t.TempDir(), Status: func(string) {}})
}

func TestServer(t *testing.T) {
	hoard = make([]byte, 64<<20)
	runtime.GC()
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "cpu profiling already in use", http.StatusInternalServerError)
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	r, err := read(t, strings.Replace(server.URL, "//", "//secret1:secret2@", 1))
	if err != nil {
		t.Fatal(err)
	}
	s := r.Subjects[0]
	if !slices.ContainsFunc(s.Causes, func(c cause.Cause) bool {
		return strings.HasSuffix(c.Function, ".TestServer") && c.Costs[0].Metric == profdiff.InUse && c.Costs[0].Head >= 64<<20 &&
			slices.ContainsFunc(c.Excerpts[0].Lines, func(l cause.Line) bool { return l.Marked && strings.Contains(l.Text, "hoard = make") })
	}) {
		t.Errorf("the causes are %+v", s.Causes)
	}
	if len(s.Files) != 4 || strings.Contains(r.Title, "secret") || !strings.Contains(r.Warnings[0].Message, "already in use") {
		t.Errorf("%s saved %q, with the warnings %q", r.Title, s.Files, r.Warnings)
	}
}

func allocateEarly()     { hoard = make([]byte, 64<<20) }
func allocateMeanwhile() { garbage = [][]byte{make([]byte, 32<<20)}; garbage = nil }

// A server that never collects of itself has its allocations shown, and ?seconds leaves the memory in use whole.
func TestServerThatDoesNotCollect(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	allocateEarly()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(r.URL.Path) {
		case "profile":
			pprof.Profile(w, r)
			return
		case "allocs":
			allocateMeanwhile()
		}
		pprof.Index(w, r)
	}))
	defer server.Close()
	for _, address := range []string{"/debug/pprof/?seconds=1", "/debug/pprof/heap?seconds=1"} {
		r, err := read(t, server.URL+address)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range r.Findings() {
			if _, name, ok := strings.Cut(f.Function, ".allocate"); ok {
				got = append(got, fmt.Sprintf("%s %s %.0f", name, f.Costs[0].Metric, f.Costs[0].Head/(1<<20)))
			}
		}
		slices.Sort(got)
		if want := []string{"Early in-use 64", "Meanwhile alloc-bytes 32"}; !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}

func TestWrongServer(t *testing.T) {
	gone := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer gone.Close()
	bare := httptest.NewServer(http.NewServeMux())
	defer bare.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte("<html>")) }))
	defer site.Close()
	sound := httptest.NewServer(http.HandlerFunc(pprof.Index))
	defer sound.Close()
	for address, want := range map[string]string{
		sound.URL + "/debug/pprof/trace?seconds=1": "read it with tare trace",
		sound.URL + "/debug/pprof/threadcreate":    "holds no costs",
		sound.URL + "/debug/pprof/haep":            "no profile named haep",
		sound.URL + "/debug/pprof/?seconds=soon":   "a whole number",
		gone.URL + "/debug/pprof":                  "check that the server is running",
		bare.URL:                                   `import _ "net/http/pprof"`,
		site.URL + "/debug/pprof":                  "not a pprof profile",
		"http://":                                  "not a URL",
	} {
		if _, err := read(t, address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", address, err, want)
		}
	}
}
