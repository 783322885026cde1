package why

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
)

// The sides. One revision is a head without a base.
const (
	base = 0
	head = 1
)

// code is the source of one side. Its paths have forward slashes, as in a profile.
type code struct {
	// packages gives the import path for each of the user's own files. It is
	// nil if tare did not build this side, and then owns has to guess.
	packages map[string]string
	trimmed  map[string]string // those files, by the names that -trimpath gives them
	program  string            // the import path that is called main
	owns     func(profdiff.Frame) bool
	dir      string // where to look for a file that is not where a profile says

	userPath func(string) string
	files    map[string]*gosource.File
	places   map[profdiff.Frame]*place
}

func newCode(userPath func(string) string) *code {
	return &code{userPath: userPath, files: make(map[string]*gosource.File), places: make(map[profdiff.Frame]*place)}
}

// A place is a line of the user's own code.
type place struct {
	function string // that of the declaration, so a closure counts as the function around it
	gosource.Position
	decl *gosource.Decl // nil if the source cannot be had
}

var moduleVersion = regexp.MustCompile(`@v[^/]+`)

// locate returns the real path of a file that a profile or the compiler names.
func (c *code) locate(file string) string {
	if _, known := c.packages[file]; !known {
		if real, ok := c.trimmed[moduleVersion.ReplaceAllString(file, "")]; ok {
			return real
		}
	}
	return file
}

// file returns a source file, or nil if it cannot be read.
func (c *code) file(name string) *gosource.File {
	f, tried := c.files[name]
	if tried {
		return f
	}
	// A profile from elsewhere may name any path.
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && (c.packages != nil || path.Ext(name) == ".go") {
		if content, err := os.ReadFile(name); err == nil {
			f = gosource.Parse(name, content)
		}
	}
	c.files[name] = f
	return f
}

// find returns the declaration that holds a line of the user's code, and its full name.
func (c *code) find(at gosource.Position) (string, *gosource.Decl) {
	if _, own := c.packages[at.File]; !own {
		return "", nil
	}
	decl := c.file(at.File).At(at.Line)
	if decl == nil {
		return "", nil
	}
	return c.name(decl), decl
}

func (c *code) name(decl *gosource.Decl) string {
	importPath := c.packages[decl.File.Path]
	if importPath == c.program {
		importPath = "main"
	}
	return importPath + "." + decl.Name
}

// place returns where a frame is, or nil if that is not in the user's own code.
func (c *code) place(frame profdiff.Frame) *place {
	if p, seen := c.places[frame]; seen {
		return p
	}
	p := &place{function: profdiff.Declared(frame.Function), Position: frame.Position}
	p.File = c.locate(p.File)
	switch _, listed := c.packages[p.File]; {
	case listed:
		if name, decl := c.find(p.Position); decl != nil {
			p.function, p.decl = name, decl
		}
	case c.packages == nil && c.owns(frame):
		c.search(p)
	default:
		p = nil
	}
	c.places[frame] = p
	return p
}

// search looks for the source of a place in a binary that was built elsewhere.
// It accepts a file only if the right function is at that line.
func (c *code) search(p *place) {
	if c.dir == "" {
		return
	}
	candidates := []string{p.File}
	for rest := p.File; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		candidates = append(candidates, path.Join(filepath.ToSlash(c.dir), rest))
	}
	for _, name := range candidates {
		if decl := c.file(name).At(p.Line); decl != nil && strings.HasSuffix(p.function, "."+decl.Name) {
			p.File, p.decl = name, decl
			return
		}
	}
}

// innermost returns the innermost place in a stack that is the user's own, and
// the index of its frame. The place is nil if there is none.
func (c *code) innermost(s profdiff.Stack) (*place, int) {
	return c.innermostThat(s, func(*place) bool { return true })
}

func (c *code) innermostThat(s profdiff.Stack, accept func(*place) bool) (*place, int) {
	for i, frame := range s.Frames {
		if p := c.place(frame); p != nil && accept(p) {
			return p, i
		}
	}
	return nil, len(s.Frames)
}

// guessOwner returns a test for the user's own frames, in profiles whose
// packages are unknown: those outside the standard library and, unless that
// leaves none, outside the modules that were downloaded.
func guessOwner(profiles ...*profdiff.Profile) func(profdiff.Frame) bool {
	var frames []profdiff.Frame
	var goroot string
	for _, p := range profiles {
		for _, s := range p.Stacks {
			frames = append(frames, s.Frames...)
		}
	}
	for _, f := range frames {
		if name := profdiff.Package(f.Function); slices.Contains([]string{"runtime", "testing", "sync", "net/http"}, name) && goroot == "" {
			goroot, _ = strings.CutSuffix(path.Dir(f.File), "src/"+name)
			if goroot == path.Dir(f.File) {
				goroot = ""
			}
		}
	}
	foreign := func(f profdiff.Frame) bool {
		name := profdiff.Package(f.Function)
		first, _, _ := strings.Cut(name, "/")
		switch {
		case strings.HasPrefix(path.Base(f.File), "_") || strings.HasPrefix(f.File, "<") || !strings.Contains(f.Function, "."):
			return true // generated, or not Go
		case name == "main" || strings.Contains(first, "."):
			return false
		}
		return goroot == "" || strings.HasPrefix(f.File, goroot+"src/")
	}
	own := func(f profdiff.Frame) bool { return !foreign(f) && !moduleVersion.MatchString(f.File) }
	if slices.ContainsFunc(frames, own) {
		return own
	}
	return func(f profdiff.Frame) bool { return !foreign(f) }
}
