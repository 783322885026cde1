// Package profdiff reads pprof profiles as costs per operation, and compares
// repeated profiles of two sides with the noise of each difference.
package profdiff

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/tare/tare/internal/text/decode"
	"github.com/tare/tare/internal/text/limit"
)

// A Metric is what a profile measures. Times are in seconds.
type Metric string

// The metrics.
const (
	CPU        Metric = "cpu"
	Wall       Metric = "wall" // of every goroutine, running or not
	Bytes      Metric = "alloc-bytes"
	Objects    Metric = "alloc-objects"
	InUse      Metric = "in-use" // bytes still live
	Block      Metric = "block"  // time waited, at the place of waiting
	Mutex      Metric = "mutex"  // time that others waited, at the place of unlocking
	Asleep     Metric = "asleep" // time in time.Sleep, system calls and the network, which only a trace shows
	Goroutines Metric = "goroutines"
)

// Level reports whether m is an amount at one moment, which does not add up over operations.
func (m Metric) Level() bool { return m == InUse || m == Goroutines }

// A File is the content of a pprof file.
type File struct {
	// Ops is the number of operations that it covers, or zero if that is unknown.
	Ops float64

	data *profile.Profile
}

// opsComment starts the comment in which a saved file keeps Ops.
const opsComment = "operations: "

// Parse reads a profile in any form that go tool pprof accepts.
func Parse(content []byte) (*File, error) {
	if bytes.HasPrefix(content, []byte("go 1.")) {
		return nil, errors.New("it is an execution trace, not a profile; read it with tare trace")
	}
	if len(content) == 0 {
		return nil, errors.New("it is empty; a profile is written only when it is stopped, so let the program end normally")
	}
	data, err := unpack(content)
	if tooLarge, ok := errors.AsType[*limit.Error](err); ok {
		return nil, tooLarge
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("it is cut short; copy or record it again")
	} else if err != nil {
		return nil, fmt.Errorf("it is damaged, or is not a pprof profile (%w); record one with go test -cpuprofile or runtime/pprof", err)
	}
	f := &File{data: data}
	if len(f.Metrics()) == 0 {
		var types []string
		for _, t := range data.SampleType {
			types = append(types, t.Type)
		}
		return nil, fmt.Errorf("it holds samples of %q, and tare reads CPU, wall-clock, heap, block, mutex and goroutine profiles; "+
			"open it with go tool pprof", strings.Join(types, ", "))
	}
	for _, comment := range data.Comments {
		if count, ok := strings.CutPrefix(comment, opsComment); ok {
			ops, _ := strconv.ParseUint(count, 10, 64)
			f.Ops = float64(ops)
		}
	}
	return f, nil
}

// textStart matches the start of a profile that was asked for with debug=1.
var textStart = regexp.MustCompile(`^(\w+ profile: |--- \w+:)`)

// These match the count in the first line of a text profile, and in each record: of goroutines or threads, or of allocations.
var (
	textTotal  = regexp.MustCompile(`^\w+ profile: (?:total |\d+: \d+ \[)(\d+)`)
	textRecord = regexp.MustCompile(`^(?:\d+: \d+ \[(\d+):|(\d+) @)`)
)

// checkTotal finds a text profile that is cut short between two records, which the parser takes for a whole one.
func checkTotal(content []byte) error {
	total := textTotal.FindSubmatch(content)
	if total == nil {
		return nil
	}
	missing, _ := strconv.ParseInt(string(total[1]), 10, 64)
	for line := range bytes.Lines(content) {
		if record := textRecord.FindSubmatch(line); record != nil {
			count, _ := strconv.ParseInt(string(record[1])+string(record[2]), 10, 64)
			missing -= count
		}
	}
	if missing > 0 {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// unpack undoes gzip itself, since profile.ParseData has no limits, and keeps only the text of gzip's errors.
func unpack(content []byte) (*profile.Profile, error) {
	content, err := limit.Profile.UnpackAll(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("decompressing profile: %w", err)
	}
	const longestStart = 64
	if textStart.Match(decode.Bytes(content[:min(len(content), longestStart)])) {
		content = decode.Text(content)
		err = cmp.Or(limit.Check(bytes.Count(content, []byte("\n")), limit.Items, "lines"), checkTotal(content))
	} else {
		err = limit.Protobuf(content)
	}
	if err != nil {
		return nil, err
	}
	data, err := profile.ParseData(content)
	if err != nil {
		return nil, err
	}
	nameFrames(data, content)
	frames := 0
	for _, sample := range data.Sample {
		for _, location := range sample.Location {
			frames += max(len(location.Line), 1)
		}
	}
	return data, limit.Check(frames, limit.Frames, "frames in its stacks")
}

// Metrics lists what f measures.
func (f *File) Metrics() (metrics []Metric) {
	for _, m := range []Metric{CPU, Wall, Bytes, Objects, InUse, Block, Mutex, Asleep, Goroutines} {
		if value, _ := f.columns(m); value >= 0 {
			metrics = append(metrics, m)
		}
	}
	return metrics
}

// columns returns where a sample has its value in m, and the count of events
// behind that. Either may be -1.
func (f *File) columns(m Metric) (value, count int) {
	if (m == Block || m == Mutex) && (m == Mutex) != f.unlocks() {
		return -1, -1
	}
	names := map[Metric]struct{ value, count string }{
		CPU:        {"cpu/nanoseconds", "samples/count"},
		Wall:       {"time/nanoseconds", "samples/count"},
		Bytes:      {"alloc_space/bytes", "alloc_objects/count"},
		Objects:    {"alloc_objects/count", "alloc_objects/count"},
		InUse:      {"inuse_space/bytes", "inuse_objects/count"},
		Block:      {"delay/nanoseconds", "contentions/count"},
		Mutex:      {"delay/nanoseconds", "contentions/count"},
		Asleep:     {"asleep/nanoseconds", "waits/count"},
		Goroutines: {value: "goroutine/count"},
	}[m]
	find := func(name string) int {
		return slices.IndexFunc(f.data.SampleType, func(t *profile.ValueType) bool { return t.Type+"/"+t.Unit == name })
	}
	if m == Goroutines {
		return max(find(names.value), find("goroutineleak/count")), -1
	}
	return find(names.value), find(names.count)
}

// unlocks tells a mutex profile from a block profile, whose columns are the same.
func (f *File) unlocks() bool {
	return slices.ContainsFunc(f.data.Function, func(fn *profile.Function) bool {
		return strings.HasPrefix(fn.Name, "sync.") && strings.HasSuffix(fn.Name, "Unlock") ||
			strings.HasPrefix(fn.Name, "runtime.unlock") || fn.Name == "runtime._LostContendedRuntimeLock"
	})
}

// Symbolized reports whether f names its functions, or has nothing to name.
func (f *File) Symbolized() bool { return len(f.data.Function) > 0 || len(f.data.Sample) == 0 }

// Profile returns one metric of f. It is empty if f does not have that.
func (f *File) Profile(m Metric) *Profile {
	p := new(Profile)
	valueAt, countAt := f.columns(m)
	if valueAt < 0 {
		return p
	}
	scale := 1.0
	if f.data.SampleType[valueAt].Unit == "nanoseconds" {
		scale = 1e-9
	}
	if f.Ops > 0 && !m.Level() {
		scale /= f.Ops
	}
	if m == CPU {
		const kernelTick = 4e6 // nanoseconds, at the usual 250 Hz
		p.tick = scale * max(float64(f.data.Period), kernelTick)
	}
	for _, sample := range f.data.Sample {
		s := Stack{Value: scale * float64(sample.Value[valueAt])}
		if s.Value <= 0 {
			continue
		}
		if sizes := sample.NumLabel["bytes"]; len(sizes) > 0 {
			s.size = sizes[0]
		}
		if countAt >= 0 && sample.Value[countAt] > 0 {
			// The runtime has scaled a heap sample up by the chance of taking it.
			chance, rest := 1.0, 1.0
			if f.data.Period == 1 && s.size > 0 {
				rest = 0
			} else if f.data.Period > 0 && s.size > 0 {
				rest = math.Exp(-float64(s.size) / float64(f.data.Period))
				chance = 1 - rest
			}
			s.Variance = s.Value * s.Value * rest / (float64(sample.Value[countAt]) * chance)
		}
		s.Frames = frames(sample)
		p.Stacks = append(p.Stacks, s)
	}
	return p
}

func frames(sample *profile.Sample) []Frame {
	frames := make([]Frame, 0, len(sample.Location))
	for _, location := range sample.Location {
		if len(location.Line) == 0 {
			name := fmt.Sprintf("%#x", location.Address)
			frames = append(frames, Frame{Function: name, Symbol: name})
		}
		for i, line := range location.Line {
			frame := Frame{
				Function: line.Function.Name,
				Symbol:   location.Line[len(location.Line)-1].Function.Name,
				Inlined:  i < len(location.Line)-1,
			}
			frame.File, frame.Line = line.Function.Filename, int(line.Line)
			// A goroutine is preempted wherever it happens to be, so that is no call.
			frames = append(frames, frame)
			if frame.Function == "runtime.asyncPreempt" {
				frames = nil
			}
		}
	}
	return frames
}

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
