package graft

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A search looks for the most benchmarks that can be grafted together.
type search struct {
	*pair
	laid    Replacement // over base's folder
	compile func(context.Context) error

	grafted   set[string]       // the best so far
	files     map[string][]byte // what grafts them
	reasons   map[string]string
	broken    set[*decl] // declarations of base's that the compiler rejected
	triedBare bool       // base has been compiled with nothing grafted
}

// add tries the named benchmarks along with those already grafted. When that
// fails it goes on without the ones to blame or, not knowing which, by halves.
func (s *search) add(ctx context.Context, names []string) error {
	for len(names) > 0 {
		f, err := s.try(ctx, slices.AppendSeq(slices.Clone(names), maps.Keys(s.grafted)))
		if f == nil || err != nil {
			return err
		}
		if rest := s.blame(names, f.causes); len(rest) < len(names) {
			names = rest
			continue
		}
		if len(names) > 1 {
			hopeless, err := s.hopeless(ctx, f)
			if err != nil {
				return err
			}
			if !hopeless {
				if err := s.add(ctx, names[:len(names)/2]); err != nil {
					return err
				}
				names = names[len(names)/2:]
				continue
			}
		}
		for _, name := range names {
			s.reasons[name] = f.summary
		}
		break
	}
	return nil
}

// blame records a reason for each of names that needs one of the causes, and
// returns the rest.
func (s *search) blame(names []string, causes []conflict) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		base, head := s.versions(name)
		for _, c := range causes {
			if head[c.cause] || base[c.cause] {
				s.reasons[name] = c.reason
				return true
			}
		}
		return false
	})
}

// hopeless reports whether base fails in the same way with nothing grafted.
// It asks the compiler only once.
func (s *search) hopeless(ctx context.Context, f *failure) (bool, error) {
	if s.triedBare || s.grafted != nil {
		return false, nil
	}
	s.triedBare = true
	output, err := s.build(ctx, nil)
	return output != "" && summarize(output) == f.summary, err
}

// A failure is why some benchmarks could not be grafted together.
type failure struct {
	summary string
	causes  []conflict
}

// try grafts exactly the named benchmarks. If that works they become the best
// so far, and it returns nil.
func (s *search) try(ctx context.Context, names []string) (*failure, error) {
	unused := set[*importSpec]{}
	for {
		p := newPlan(s.pair, names, s.broken)
		if c := p.conflict(); c != nil {
			return &failure{c.reason, []conflict{*c}}, ctx.Err()
		}
		r := p.render(unused, s.laid.had)
		output, err := s.build(ctx, r.files)
		if err != nil {
			return nil, err
		}
		if output == "" {
			s.grafted, s.files = p.grafted, r.files
			return nil, nil
		}
		if f, mended := s.diagnose(p, r, output, unused); !mended || len(f.causes) > 0 {
			return f, nil
		}
	}
}

// build compiles base with files laid over it, and returns the complaint if
// there is one.
func (s *search) build(ctx context.Context, files map[string][]byte) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if err := s.laid.overlay(s.base.dir, files); err != nil {
		return "", err
	}
	failed := s.compile(ctx)
	if err := ctx.Err(); err != nil || failed == nil {
		return "", err
	}
	return failed.Error() + "\n", nil
}

// complaint matches a message about a line of a test file, and captures the file's base name,
// the line and the text. An indented message only adds to the one before it.
var complaint = regexp.MustCompile(`(?m)^(?:\S.*?)??([^\s/\\:]+_test\.go):(\d+)(?::\d+)?: (.*)`)

// diagnose traces the compiler's complaints to declarations. Those it can mend,
// by giving up an import or a test of base's, it notes in unused and s.broken.
func (s *search) diagnose(p *plan, r rendering, output string, unused set[*importSpec]) (f *failure, mended bool) {
	f = &failure{summary: summarize(output)}
	for _, match := range complaint.FindAllStringSubmatch(output, -1) {
		name, message := match[1], strings.TrimSpace(match[3])
		line, _ := strconv.Atoi(match[2])
		src := r.origin[name]
		if src == nil || message == "too many errors" {
			continue
		}
		reason := fmt.Sprintf("%s:%d: %s", src.Path, line, message)
		var at *importSpec
		for _, imp := range src.imports {
			if src.covers(imp.span, line) {
				at = imp
			}
		}
		if at != nil && strings.Contains(message, "not used") {
			mended = mended || !unused[at]
			unused[at] = true
			continue
		}
		for _, d := range src.decls {
			here := src.covers(d.span, line)
			switch {
			case p.copied[d] && (here || at != nil && (d.imports[at] || at.name == "_")):
				f.causes = append(f.causes, conflict{d, reason})
			case here && src.Path == name && !p.kept[d] && !p.dropped[d]:
				s.broken[d], mended = true, true
			}
		}
	}
	return f, mended
}

// covers reports whether part of f touches the line.
func (f *file) covers(part span, line int) bool {
	first := 1 + strings.Count(f.Text[:part.start], "\n")
	return first <= line && line <= first+strings.Count(f.text(part), "\n")
}

// summarize picks the most telling line of the go command's output.
func summarize(output string) string {
	first := ""
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if strings.Contains(line, ".go:") {
			return strings.TrimPrefix(line, "./")
		}
		if first == "" && !strings.HasPrefix(line, "#") {
			first = line
		}
	}
	return cmp.Or(first, "does not compile")
}
