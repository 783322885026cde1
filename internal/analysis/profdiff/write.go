package profdiff

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

// NewSleeps returns an empty file that measures Asleep.
func NewSleeps() *File {
	waits, asleep := &profile.ValueType{Type: "waits", Unit: "count"}, &profile.ValueType{Type: "asleep", Unit: "nanoseconds"}
	return &File{data: &profile.Profile{SampleType: []*profile.ValueType{waits, asleep}, PeriodType: waits, Period: 1}}
}

// AddSleep adds to such a file the time that goroutines were asleep at some frames, the innermost first.
func (f *File) AddSleep(count int, asleep time.Duration, frames ...Frame) {
	p, sample := f.data, &profile.Sample{Value: []int64{int64(count), int64(asleep)}}
	for _, frame := range frames {
		id := uint64(len(p.Location) + 1)
		function := &profile.Function{ID: id, Name: frame.Function, Filename: frame.File}
		location := &profile.Location{ID: id, Line: []profile.Line{{Function: function, Line: int64(frame.Line)}}}
		p.Function, p.Location = append(p.Function, function), append(p.Location, location)
		sample.Location = append(sample.Location, location)
	}
	p.Sample = append(p.Sample, sample)
}

// Encode merges files of one kind into a pprof file. Its values are scaled to
// the given number of operations, so that go tool pprof -diff_base compares like
// with like, and its source files are renamed by path.
func Encode(files []*File, ops float64, path func(string) string) ([]byte, error) {
	var all []*profile.Profile
	var covered float64
	for _, f := range files {
		all, covered = append(all, f.data), covered+f.Ops
	}
	merged, err := profile.Merge(all)
	if err != nil {
		return nil, err
	}
	ratios := make([]float64, len(merged.SampleType))
	for i, t := range merged.SampleType {
		switch {
		case strings.HasPrefix(t.Type, "inuse_"):
			ratios[i] = 1 / float64(len(files))
		case t.Type == "samples" || covered == 0: // the count of samples says how far to trust the rest
			ratios[i] = 1
		default:
			ratios[i] = ops / covered
		}
	}
	if err := merged.ScaleN(ratios); err != nil {
		return nil, err
	}
	merged.Comments = nil
	if covered > 0 {
		merged.Comments = []string{fmt.Sprintf("%s%.0f", opsComment, ops)}
	}
	for _, fn := range merged.Function {
		fn.Filename = path(fn.Filename)
	}
	var out bytes.Buffer
	err = merged.Write(&out)
	return out.Bytes(), err
}
