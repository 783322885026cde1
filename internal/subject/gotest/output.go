package gotest

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tare/tare/internal/result"
)

// A tail is a writer that keeps the end of what a program printed, however
// much that is, and the first line that announced a crash.
type tail struct {
	each func(line string) // if not nil, is called with every line

	mu      sync.Mutex
	lines   []string
	partial []byte
	crash   string
	badFlag bool // the crash is package flag's complaint
}

const (
	tailLines   = 30
	longestLine = 64 << 10
)

// An unknownFlagError is the outcome of a binary that was given a flag that it does not have.
type unknownFlagError struct{ *result.Outcome }

func (e unknownFlagError) Unwrap() error { return e.Outcome }

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for piece := range bytes.Lines(p) {
		t.partial = append(t.partial, piece...)
		if piece[len(piece)-1] == '\n' {
			t.add(strings.TrimRight(string(t.partial), "\r\n"))
			t.partial = t.partial[:0]
		} else if len(t.partial) > 2*longestLine {
			// A result comes at the end of its line.
			t.partial = append(t.partial[:0], t.partial[len(t.partial)-longestLine:]...)
		}
	}
	return len(p), nil
}

func (t *tail) add(line string) {
	if t.each != nil {
		t.each(line)
	}
	if t.crash == "" {
		t.badFlag = strings.HasPrefix(line, "flag provided but not defined: ")
		if t.badFlag || strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			t.crash, t.lines = line, nil
		}
	} else if len(t.lines) == tailLines {
		return // the top of a stack trace says more than its end
	}
	if len(t.lines) == tailLines {
		t.lines = t.lines[1:]
	}
	t.lines = append(t.lines, shorten(strings.TrimPrefix(line, frame)))
}

// forget drops what was printed so far.
func (t *tail) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines, t.partial, t.crash, t.badFlag = nil, nil, "", false
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.Join(t.lines, "\n") + "\n" + shorten(string(t.partial)))
}

// died explains a process that ended, with the given error from Wait, before it
// had done what was asked. The explanation is, or wraps, a *result.Outcome.
func (t *tail) died(err error) error {
	o := &result.Outcome{State: result.Failed, Reason: t.crash, Output: t.String()}
	if t.badFlag {
		return unknownFlagError{o}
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

func hung(timeout time.Duration) *result.Outcome {
	return &result.Outcome{State: result.Hung, Reason: fmt.Sprintf("no result after %v", timeout)}
}

// ended returns the outcome of a benchmark that skipped itself or failed, from its log.
func ended(state result.State, log string) *result.Outcome {
	o := &result.Outcome{State: state, Reason: "no reason given"}
	if found := logLine.FindAllStringSubmatch(log, -1); found != nil {
		o.Reason = shorten(found[len(found)-1][1])
	}
	if state == result.Failed {
		o.Output = strings.TrimSpace(log[max(len(log)-4096, 0):])
	}
	return o
}

// logLine matches the first line of text in a message from b.Log and its kin.
var logLine = regexp.MustCompile(`(?m)^\s*\S+\.go:\d+: \s*(\S.*)$`)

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

func shorten(line string) string {
	const most = 300
	if len(line) <= most {
		return line
	}
	return strings.ToValidUTF8(line[:most], "") + "..."
}
