package benchtext

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/format/loadtext"
	"github.com/tare/tare/internal/format/section"
	"github.com/tare/tare/internal/text/decode"
)

// ErrSavedRun is Read's error for a run that tare saved, which is not text.
var ErrSavedRun = errors.New("it is a saved run")

// Read reads all the results in r, which may be compressed with gzip. If it has
// sections that tare marked, only those count. If it has no results, the summaries
// of load tools stand in for them.
func Read(r io.Reader) (*File, error) {
	if err := survey(r); err != nil {
		return nil, err
	}
	rd := new(reader)
	rd.reset()
	var loads loadtext.Reader
	err := readLines(r, func(number int, line []byte) error {
		rd.line = number
		if rd.outside || !rd.main.clean(line) {
			rd.read(line)
			loads.Line(number, string(line))
		}
		return rd.checkLimits(loads.Held())
	})
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF) && rd.line > 0:
		rd.problem(rd.line, "the compressed data breaks off here")
		rd.Cut = true
	case err != nil:
		return nil, err
	}
	rd.flush()
	if rd.Results == 0 {
		return orLoads(rd.finish(), loads.Finish())
	}
	for _, run := range loads.Finish().Runs {
		if !rd.Marked {
			rd.problem(run.Line, "this summary of %s is not used, since the input has benchmark results; give it a file of its own", run.Tool)
		}
	}
	return rd.finish(), nil
}

// orLoads returns the runs that load tools summed up, if there are any, in place of
// a file without results.
func orLoads(file *File, loads *loadtext.File) (_ *File, err error) {
	if len(loads.Runs) > 0 {
		around := file
		if file, err = Read(bytes.NewReader(loads.Bench())); err != nil {
			return nil, err
		}
		file.Cut, file.Problems, file.Crossed = around.Cut, around.Problems, loads.Crossed > 0
		if file.Crossed {
			file.Problems = append(file.Problems, Problem{Line: loads.Crossed, Message: "a threshold of k6 was crossed"})
		}
		if !slices.ContainsFunc(loads.Runs, func(run loadtext.Run) bool { return run.Offered != loads.Runs[0].Offered }) {
			file.Offered = loads.Runs[0].Offered
		}
	}
	file.Problems = append(file.Problems, loads.Problems...)
	return file, nil
}

// A reader takes an input's lines to the streams that they belong to.
type reader struct {
	*collector
	line int

	// fault is why the latest line that was not UTF-8 was not, and faultTold the latest
	// line whose result was refused for that.
	fault     string
	faultTold int

	main     *stream
	packages map[string]*stream // of go test -json
	order    []*stream          // of those
	spread   string             // the package of an event that is spread over lines

	outside bool // a marked section has begun and ended
	fenced  bool // within it, a block of code has begun
}

// reset forgets all that was read.
func (r *reader) reset() {
	r.collector, r.packages, r.order = newCollector(), make(map[string]*stream), nil
	r.main = &stream{reader: r}
}

// read takes a line that is not a clean result.
func (r *reader) read(raw []byte) {
	line := plain(raw)
	mark := strings.TrimSpace(line)
	switch {
	case mark == section.Begin:
		if !r.Marked {
			r.reset()
		}
		r.Marked, r.outside, r.fenced = true, false, false
	case mark == section.End:
		r.outside = r.Marked
	case r.Marked && (strings.HasPrefix(mark, "```") || strings.HasPrefix(mark, "~~~")):
		r.fenced = !r.fenced
	case r.Marked && !r.fenced && !strings.HasPrefix(line, "    ") && !strings.HasPrefix(line, "\t"):
		// All but the section's code is for people.
	case !r.outside:
		r.dispatch(line, decode.Fault(string(trimPadding(raw))))
	}
}

// likeResult matches a result whose separators may be lost, but seldom a line of a log.
var likeResult = regexp.MustCompile(`Benchmark\S*\s+\d+\s+[-\d]|\d ?[\pL-]+/op\b`)

// misread is how the word Benchmark in UTF-8 reads as UTF-16, from an even byte and from an odd one.
var misread = []string{"\u6542\u636e\u6d68\u7261", "\u6e65\u6863\u616d\u6b72"}

// dispatch gives a line to its stream. If the line has a fault in its encoding, and
// would have been a result but for that, it says so.
func (r *reader) dispatch(line, fault string) {
	if fault != "" {
		r.fault = fault
		r.Garbled = cmp.Or(r.Garbled, Problem{Line: r.line, Message: fault})
	}
	if slices.ContainsFunc(misread, func(word string) bool { return strings.Contains(line, word) }) {
		r.lose(r.line, "the results here are not used: they are in UTF-8, and the file began in UTF-16; save it all as UTF-8")
	}
	before := r.Results
	if !r.event(line) {
		r.main.take(line)
	}
	if fault != "" && r.Results == before && r.faultTold != r.line && likeResult.MatchString(strings.ReplaceAll(line, garbled, "")) {
		r.lose(r.line, "this result is not used: %s", fault)
	}
}

// flush ends every stream.
func (r *reader) flush() {
	for _, s := range append(r.order, r.main) {
		if len(s.partial) > 0 {
			s.take(plain(s.partial))
		}
		s.Cut = s.Cut || s.open.firm && s.open.crash == ""
		s.bury("")
	}
}
