package compiler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// A Kind is what a decision is about.
type Kind int

// The kinds.
const (
	Escapes      Kind = iota + 1 // a value goes on the heap
	Leaks                        // so does whatever a parameter points to
	Bounds                       // an index or a slice expression is checked
	Inlinable                    // a function can be inlined
	NotInlinable                 // it cannot
)

// A Decision is one thing that the compiler decided.
type Decision struct {
	Kind Kind
	gosource.Position
	Column int

	// Origin is where the code was written. It differs from Position if a
	// call on that line was inlined.
	Origin gosource.Position

	Subject string // what escapes or leaks
	Flow    []Step // how it reaches the heap

	Cost, Budget int    // of inlining, where the compiler gave them
	Reason       string // why a function is NotInlinable
}

// A Step is one link between a value and the heap.
type Step struct {
	gosource.Position
	Host       gosource.Position // the line into which that was inlined, or else the same
	Expression string
	How        string // in the compiler's words, such as "call parameter"
}

// A Log is the decisions in some packages.
type Log []Decision

// A record is a line of the log: a diagnostic of the Language Server Protocol,
// or the header that names the file.
type record struct {
	File          string
	Code, Message string
	Range         span
	Related       []struct {
		Message  string
		Location struct {
			URI   string
			Range span
		}
	} `json:"relatedInformation"`
}

type span struct{ Start struct{ Line, Character int } }

var (
	costs    = regexp.MustCompile(`cost:? (\d+)(?: exceeds budget (\d+))?`)
	leak     = regexp.MustCompile(`^parameter (\S+) leaks to \{heap\}`)
	flowStep = regexp.MustCompile(`^escflow:\s+from (.*) \(([^()]+)\)$`)
)

// A locator gives the place in the user's source of a line and column that the log names.
type locator func(file string, line, column int) gosource.Position

// read adds the decisions in the log of one source file.
func (l *Log) read(content []byte, locate locator) error {
	var file string
	for decoder := json.NewDecoder(bytes.NewReader(content)); decoder.More(); {
		var r record
		if err := decoder.Decode(&r); err != nil {
			return fmt.Errorf("read the compiler's log: %w", err)
		}
		if r.File != "" {
			file = filepath.ToSlash(r.File)
		}
		d, ok := r.decision(file, locate)
		if !ok {
			continue
		}
		// A value that reaches the heap in two ways is logged twice.
		repeats := func(old Decision) bool {
			return old.Kind == d.Kind && old.Position == d.Position && old.Column == d.Column && old.Origin == d.Origin && old.Subject == d.Subject
		}
		const recent = 8
		if d.Kind == Bounds || !slices.ContainsFunc((*l)[max(len(*l)-recent, 0):], repeats) {
			*l = append(*l, d)
		}
	}
	return nil
}

func (r record) decision(file string, locate locator) (d Decision, ok bool) {
	d.Column = r.Range.Start.Character
	d.Position = locate(file, r.Range.Start.Line, d.Column)
	switch r.Code {
	case "escape", "escapes":
		d.Kind = Escapes
		d.Subject, ok = strings.CutSuffix(r.Message, " escapes to heap")
		if !ok {
			return d, false
		}
	case "leak":
		match := leak.FindStringSubmatch(r.Message)
		if match == nil {
			return d, false
		}
		d.Kind, d.Subject = Leaks, match[1]
	case "isInBounds", "isSliceInBounds":
		d.Kind = Bounds
	case "canInlineFunction":
		d.Kind = Inlinable
	case "cannotInlineFunction":
		d.Kind, d.Reason = NotInlinable, r.Message
	default:
		return d, false
	}
	if match := costs.FindStringSubmatch(r.Message); match != nil && d.Subject == "" {
		d.Cost, _ = strconv.Atoi(match[1])
		d.Budget, _ = strconv.Atoi(match[2])
	}

	d.Origin = d.Position
	for _, related := range r.Related {
		start := related.Location.Range.Start
		at := locate(uriFile(related.Location.URI), start.Line, start.Character)
		switch step := flowStep.FindStringSubmatch(related.Message); {
		case step != nil:
			d.Flow = append(d.Flow, Step{at, at, step[1], step[2]})
		case related.Message != "inlineLoc":
			d.Flow = append(d.Flow, Step{})
		case len(d.Flow) == 0: // once the flow has begun, inlined positions are those of its steps
			d.Origin = at
		default:
			d.Flow[len(d.Flow)-1].Position = at
		}
	}
	d.Flow = slices.DeleteFunc(d.Flow, func(s Step) bool { return s.How == "" })
	return d, true
}

var drive = regexp.MustCompile(`^/[A-Za-z]:`)

// uriFile returns the path in a file URI, with slashes as in a profile.
func uriFile(uri string) string {
	path := strings.TrimPrefix(uri, "file://")
	if plain, err := url.PathUnescape(path); err == nil {
		path = plain
	}
	if drive.MatchString(path) {
		return path[1:]
	}
	return path
}

// uriPath is the reverse of uriFile, without the scheme.
func uriPath(path string) string {
	return (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).EscapedPath()
}
