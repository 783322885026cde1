//go:build linux

// Ab compares tare ab with the careful recipe, on changes of a known size. The recipe
// is ten default go test runs a side, taking turns, and then benchstat. From the
// folder above:
//
//	go run ./ab
//	go run ./ab -workloads heavy -changes 5,-20
//
// It builds tare and benchstat. Each run of tare starts with no layouts in its cache,
// and the first also builds its linker.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

var (
	changes    = flag.String("changes", "0,2,-20", "the true changes, in whole `percents`")
	workloads  = flag.String("workloads", "light", "the `kind` of benchmarks: light, or heavy for parallel, blocking and large-heap ones")
	tolerance  = flag.String("tolerance", "2%", "tare's -tolerance")
	runs       = flag.Int("runs", 5, "runs of tare on each change")
	recipes    = flag.Int("recipes", 1, "runs of the recipe on each change")
	packages   = flag.Int("packages", 1, "packages in the module")
	benchmarks = flag.Int("benchmarks", 8, "benchmarks in each package")
	busy       = flag.Bool("busy", false, "keep one core busy meanwhile")
)

// A row is what a tool says of the time of one benchmark. Its interval may be NaN.
type row struct {
	Unit, Verdict string
	Low, High     float64
}

// An answer is the rows of one run, and what it cost.
type answer struct {
	rows []row
	took time.Duration
	peak float64 // MB, of tare's own process
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := compare(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	dir, err := os.MkdirTemp("", "tare-ab-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, path := range []string{"./cmd/tare", "golang.org/x/perf/cmd/benchstat@v0.0.0-20260929162123-406019bb8b68"} {
		if _, err := run("..", []string{"GOBIN=" + dir}, "go", "install", path); err != nil {
			return err
		}
	}
	if *busy {
		go func() {
			for x := 0.0; ; x = math.Sqrt(x + 1) {
			}
		}()
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "truth\ttool\truns\tright\tunsure\twrong\tintervals that hold it\tseconds\tof the recipe's\tMB")
	for text := range strings.SplitSeq(*changes, ",") {
		percent, err := strconv.Atoi(text)
		if err != nil || percent <= -100 {
			return fmt.Errorf("-changes: %q is not a whole percent above -100", text)
		}
		s := subject{tools: dir, root: filepath.Join(dir, "repo"+text), percent: percent}
		if err := s.make(); err != nil {
			return err
		}
		recipe, err := score(percent, *recipes, s.askRecipe)
		if err != nil {
			return err
		}
		tare, err := score(percent, *runs, s.askTare)
		if err != nil {
			return err
		}
		if *recipes > 0 {
			fmt.Fprintf(table, "%+d%%\trecipe\t%v\t\t%.1f\t\t\n", percent, recipe, recipe.seconds)
		}
		fmt.Fprintf(table, "%+d%%\ttare\t%v\t%d\t%.1f\t%s\t%.0f\n", percent, tare, tare.covering, tare.seconds, fraction(tare.seconds, recipe.seconds), tare.peak)
	}
	return nil
}

// A tally sums up the runs of one tool on one change.
type tally struct {
	runs, right, unsure, wrong, covering int
	seconds, peak                        float64 // the mean, and the most
}

func (t tally) String() string {
	return fmt.Sprintf("%d\t%d\t%d\t%d", t.runs, t.right, t.unsure, t.wrong)
}

func score(percent, runs int, ask func() (answer, error)) (tally, error) {
	t, truth := tally{runs: runs}, float64(percent)/100
	for range runs {
		a, err := ask()
		if err != nil {
			return t, err
		}
		if len(a.rows) != *packages**benchmarks {
			return t, fmt.Errorf("a report has %d rows of time, not %d", len(a.rows), *packages**benchmarks)
		}
		log.Printf("%+d%%: %.1f s", percent, a.took.Seconds())
		t.seconds, t.peak = t.seconds+a.took.Seconds()/float64(runs), max(t.peak, a.peak)
		for _, r := range a.rows {
			switch {
			case r.Verdict == "worse" && truth > 0, r.Verdict == "better" && truth < 0, r.Verdict == "same" && truth == 0:
				t.right++
			case r.Verdict == "unsure":
				t.unsure++
			default:
				t.wrong++
			}
			// The loop around the jobs costs a little too.
			if slack := math.Abs(truth) / 100; r.Low-slack <= truth && truth <= r.High+slack {
				t.covering++
			}
		}
	}
	return t, nil
}

func fraction(part, whole float64) string {
	if whole == 0 {
		return ""
	}
	return fmt.Sprintf("1/%.1f", whole/part)
}

// run returns what a program prints.
func run(dir string, env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	var complaints strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return out, nil
}
