package benchtext

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/tare/tare/internal/format/loadtext"
	"github.com/tare/tare/internal/format/section"
	"github.com/tare/tare/internal/text/decode"
)

// ErrSavedRun is Read's error for a run that tare saved, which is not text.
var ErrSavedRun = errors.New("it is a saved run")

// bufferSize spares a large file many small reads.
const bufferSize = 64 << 10

// Read reads all the results in r, which may be compressed with gzip. If it has
// sections that tare marked, only those count. If it has no results, the summaries
// of load tools stand in for them.
func Read(r io.Reader) (*File, error) {
	data, err := unpack(r)
	if err != nil {
		return nil, err
	}
	rd := new(reader)
	rd.reset()
	var loads loadtext.Reader
	lines := bufio.NewScanner(decode.Reader(data))
	lines.Buffer(make([]byte, bufferSize), math.MaxInt)
	lines.Split(splitLines)
	for lines.Scan() {
		rd.line++
		line := lines.Bytes()
		if !rd.outside && rd.main.clean(line) {
			continue
		}
		rd.read(line)
		if rd.Results == 0 {
			loads.Line(rd.line, string(line))
		}
	}
	err = lines.Err()
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		rd.problem(rd.line, "the compressed data breaks off here")
		rd.Cut = true
	case err != nil:
		return nil, err
	}
	rd.flush()
	file := rd.finish()
	if file.Results == 0 {
		return orLoads(file, loads.Finish())
	}
	return file, nil
}

// orLoads returns the runs that load tools summed up, if there are any, in place of
// a file without results.
func orLoads(file *File, loads *loadtext.File) (_ *File, err error) {
	if len(loads.Runs) > 0 {
		if file, err = Read(bytes.NewReader(loads.Bench())); err != nil {
			return nil, err
		}
	}
	file.Problems = append(file.Problems, loads.Problems...)
	return file, nil
}

// unpack undoes compression, and refuses what is known not to be text.
func unpack(r io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(r, bufferSize)
	start, err := in.Peek(16)
	if err != nil && err != io.EOF {
		return nil, err
	}
	has := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	switch {
	case has("\x1f\x8b"):
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		return unpack(unzipped)
	case has("PK\x03\x04"), has("\x28\xb5\x2f\xfd"), has("\xfd7zXZ"), has("BZh9"):
		return nil, errors.New("it is compressed, and not with gzip; unpack it first")
	case has(`{"version":`) && isSavedRun(in):
		return nil, ErrSavedRun
	}
	return in, nil
}

func isSavedRun(in *bufio.Reader) bool {
	start, _ := in.Peek(64) // an error will come again
	return bytes.Contains(start, []byte(`"tare":`))
}

// splitLines is a bufio.SplitFunc that keeps the end of each line, so that a
// line that was cut short can be told from a whole one.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	n := bytes.IndexByte(data, '\n') + 1
	if n == 0 && atEOF {
		n = len(data)
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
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
	if bytes.IndexByte(raw, '\n') < 0 && bytes.IndexByte(raw, '\r') >= 0 && r.line == 1 {
		// Carriage returns end the lines of the whole input.
		r.line = 0
		for line := range bytes.Lines(bytes.ReplaceAll(raw, []byte("\r"), []byte("\n"))) {
			r.line++
			r.read(line)
		}
		return
	}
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

// dispatch gives a line to its stream. If the line has a fault in its encoding, and
// would have been a result but for that, it says so.
func (r *reader) dispatch(line, fault string) {
	if fault != "" {
		r.fault = fault
		r.Garbled = cmp.Or(r.Garbled, Problem{Line: r.line, Message: fault})
	}
	before := r.Results
	if !r.event(line) {
		r.main.take(line)
	}
	if fault != "" && r.Results == before && r.faultTold != r.line && likeResult.MatchString(strings.ReplaceAll(line, garbled, "")) {
		r.problem(r.line, "this result is not used: %s", fault)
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
