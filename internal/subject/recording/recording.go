// Package recording asks a binary that was built to record for a profile or a
// trace, and turns the raw files that it writes into one that holds only the
// measured work.
package recording

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
)

// HeapRate returns the bytes between samples of the heap. The default is much
// finer than the runtime's, since a recording lasts about a second.
func HeapRate(r result.Recording) int { return cmp.Or(r.Rate, 4096) }

// Env returns the variables that ask for r. With whole, the binary records from
// its start to its exit; otherwise, when the hook in package testing tells it to.
func Env(r result.Recording, whole bool) []string {
	if r.Kind == "" {
		return r.Env
	}
	return append(slices.Clone(r.Env), fmt.Sprintf("TARE_RECORD=%s %d %t %q", r.Kind, HeapRate(r), whole, r.Path))
}

// A Collector adds up the profiles of one or more processes.
type Collector struct {
	result.Recording
	sum *profile.Profile
}

// Add takes in what a process has just written. The measured work took it the
// given CPU time, or zero if that is unknown.
func (c *Collector) Add(cpu time.Duration) error {
	if c.Kind == "" || c.Kind == result.Trace {
		return nil
	}
	p, err := Take(c.Path)
	if err != nil {
		return fmt.Errorf("read the %s profile: %w; a program must return from main or call os.Exit", c.Kind, err)
	}
	before, err := Take(c.Path + ".before")
	if err == nil {
		p, err = subtract(p, before)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("leave set-up out of the %s profile: %w", c.Kind, err)
	}
	p.Sample = slices.DeleteFunc(p.Sample, unmeasured)
	for _, s := range p.Sample {
		delete(s.Label, "tare")
	}
	if c.Kind == result.CPUProfile && cpu > 0 {
		scaleTo(p, cpu)
	}
	if c.sum == nil {
		c.sum = p.Compact()
		return nil
	}
	c.sum, err = profile.Merge([]*profile.Profile{c.sum, p})
	return err
}

// Write leaves the sum at the recording's path.
func (c *Collector) Write() error {
	if c.sum == nil {
		return nil
	}
	if samples, total := totals(c.sum); c.Kind == result.CPUProfile && samples > 0 {
		c.sum.Period = total / samples
	}
	var data bytes.Buffer
	if err := c.sum.Write(&data); err != nil {
		return err
	}
	return atomicfile.Write(c.Path, data.Bytes())
}

// Take reads a profile and removes its file.
func Take(path string) (*profile.Profile, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	return profile.ParseData(data)
}

func subtract(p, before *profile.Profile) (*profile.Profile, error) {
	before.Scale(-1)
	p, err := profile.Merge([]*profile.Profile{p, before})
	if err != nil {
		return nil, err
	}
	// What set-up allocated and has since been freed is not in use, but no less than that.
	for _, s := range p.Sample {
		for i := range s.Value {
			s.Value[i] = max(s.Value[i], 0)
		}
	}
	return p, nil
}

// unmeasured reports whether a sample is the recorder's own work, the timer's,
// or the benchmark's while its timer was stopped. Goroutines that were started
// then inherit the label that marks it, and their work counts.
func unmeasured(s *profile.Sample) bool {
	for _, location := range s.Location {
		for _, line := range location.Line {
			switch name := line.Function.Name; {
			case strings.HasPrefix(name, "runtime/pprof.(*tareRecorder)"), name == "runtime/pprof.profileWriter",
				strings.HasPrefix(name, "testing.(*B).") && strings.HasSuffix(name, "Timer"),
				name == "testing.(*B).runN" && s.HasLabel("tare", "untimed"):
				return true
			}
		}
	}
	return false
}

// totals returns the samples and the nanoseconds in a CPU profile.
func totals(p *profile.Profile) (samples, nanoseconds int64) {
	for _, s := range p.Sample {
		samples, nanoseconds = samples+s.Value[0], nanoseconds+s.Value[1]
	}
	return samples, nanoseconds
}

// scaleTo shares the CPU time among the samples. Linux delivers at most one for
// each tick of its clock, whatever rate was asked for.
func scaleTo(p *profile.Profile, cpu time.Duration) {
	samples, _ := totals(p)
	for _, s := range p.Sample {
		s.Value[1] = s.Value[0] * (int64(cpu) / samples)
	}
}
