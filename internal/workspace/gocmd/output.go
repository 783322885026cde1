package gocmd

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
)

// An Output is a writer that keeps the end of what a program printed, however
// much that is, and the first line that announced a crash.
type Output struct {
	Each func(line string) // if not nil, is called with every line

	mu      sync.Mutex
	lines   []string
	partial []byte
	crash   string
	badFlag bool // the crash is package flag's complaint
}

// An Output keeps so many lines, and so many bytes of the end of an unfinished one.
const (
	MostLines   = 30
	LongestLine = 64 << 10
)

// An UnknownFlagError is the outcome of a binary that was given a flag that it does not have.
type UnknownFlagError struct{ *result.Outcome }

func (e UnknownFlagError) Unwrap() error { return e.Outcome }

func (t *Output) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for piece := range bytes.Lines(p) {
		t.partial = append(t.partial, piece...)
		if piece[len(piece)-1] == '\n' {
			t.add(strings.TrimRight(string(t.partial), "\r\n"))
			t.partial = t.partial[:0]
		} else if len(t.partial) > 2*LongestLine {
			// A result comes at the end of its line.
			t.partial = append(t.partial[:0], t.partial[len(t.partial)-LongestLine:]...)
		}
	}
	return len(p), nil
}

func (t *Output) add(line string) {
	if t.Each != nil {
		t.Each(line)
	}
	if t.crash == "" {
		t.badFlag = strings.HasPrefix(line, "flag provided but not defined: ")
		if t.badFlag || strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			t.crash, t.lines = line, nil
		}
	} else if len(t.lines) == MostLines {
		return // the top of a stack trace says more than its end
	}
	if len(t.lines) == MostLines {
		t.lines = t.lines[1:]
	}
	t.lines = append(t.lines, Shorten(strings.TrimPrefix(line, Frame)))
}

// Crashed reports whether a line has announced a crash.
func (t *Output) Crashed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.crash != ""
}

// Forget drops what was printed so far.
func (t *Output) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines, t.partial, t.crash, t.badFlag = nil, nil, "", false
}

func (t *Output) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.Join(t.lines, "\n") + "\n" + Shorten(string(t.partial)))
}

// Died explains a process that ended, with the given error from Wait, before it
// had done what was asked. The explanation is, or wraps, a *result.Outcome.
func (t *Output) Died(err error) error {
	o := &result.Outcome{State: result.Failed, Reason: t.crash, Output: t.String()}
	if t.badFlag {
		return UnknownFlagError{o}
	}
	if o.Reason != "" {
		return o
	}
	o.Reason = "the test binary exited without running it"
	if err != nil {
		o.Reason = err.Error()
	}
	if last := lastMessage(o.Output); last != "" {
		o.Reason += ": " + last
	}
	return o
}

// routine matches the lines that a test binary prints whatever happens.
var routine = regexp.MustCompile(`^(PASS$|FAIL$|=== |--- |goos: |goarch: |pkg: |cpu: |Benchmark\S*$|$)`)

func lastMessage(output string) string {
	var last string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if !routine.MatchString(line) {
			last = line
		}
	}
	return last
}

// Shorten cuts a line to a length that a message can quote.
func Shorten(line string) string {
	const most = 300
	if len(line) <= most {
		return line
	}
	return strings.ToValidUTF8(line[:most], "") + "..."
}

// WithTimeout returns a context whose cause, after the timeout, is that a benchmark
// hung. A timeout of zero never comes.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return awake.WithTimeoutCause(ctx, timeout, Hung(timeout))
}

// Hung returns the outcome of a benchmark that gave no result in time.
func Hung(timeout time.Duration) *result.Outcome {
	return &result.Outcome{State: result.Hung, Reason: fmt.Sprintf("no result after %v", timeout)}
}

// Frame begins the lines that package testing prints for test2json, and so
// sets them apart from whatever a benchmark prints.
const Frame = "\x16"
