package cause

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
)

// Code is the source of one side. Its paths have forward slashes, as in a profile.
// The user's own files are either listed with Add, or guessed with GuessOwner.
type Code struct {
	UserPath func(string) string // gives a file's path as the user knows it
	Program  string              // the import path that profiles call main
	Dir      string              // where to look for a guessed file that is not where a profile says

	packages map[string]string         // the import path of each listed file
	trimmed  map[string]string         // the listed files, by the names that -trimpath gives them
	owns     func(profdiff.Frame) bool // the guess; nil if the files are listed
	files    map[string]*gosource.File
	places   map[profdiff.Frame]*place
}

// NewCode returns a Code with no files.
func NewCode(userPath func(string) string) *Code {
	return &Code{
		UserPath: userPath, packages: make(map[string]string), trimmed: make(map[string]string),
		files: make(map[string]*gosource.File), places: make(map[profdiff.Frame]*place),
	}
}

// Add lists a file of a package as the user's own.
func (c *Code) Add(importPath, file string) {
	c.packages[file] = importPath
	c.trimmed[path.Join(strings.TrimSuffix(importPath, "_test"), path.Base(file))] = file
	c.trimmed[path.Join(importPath, path.Base(file))] = file
}

// A place is a line of the user's own code.
type place struct {
	function string // that of the declaration, so a closure counts as the function around it
	gosource.Position
	decl *gosource.Decl // nil if the source cannot be had
}

// at returns the place of another line of the same function.
func (p place) at(line int) place {
	p.Line = line
	return p
}

// placeOf returns the place of a line of a declaration.
func (c *Code) placeOf(decl *gosource.Decl, line int) place {
	return place{c.name(decl), gosource.Position{File: decl.File.Path, Line: line}, decl}
}

// lastName returns a function's name without its package or receiver.
func lastName(function string) string { return function[strings.LastIndex(function, ".")+1:] }

var moduleVersion = regexp.MustCompile(`@v[^/]+`)

// Downloaded reports whether a path lies in a version of a module, as those of the module cache do.
func Downloaded(path string) bool { return moduleVersion.MatchString(path) }

// Locate returns the real path of a file that a profile or the compiler names.
func (c *Code) Locate(file string) string {
	if _, known := c.packages[file]; known {
		return file
	}
	return cmp.Or(c.trimmed[moduleVersion.ReplaceAllString(file, "")], file)
}

// file returns a source file, or nil if it cannot be read.
func (c *Code) file(name string) *gosource.File {
	f, tried := c.files[name]
	if tried {
		return f
	}
	// A profile from elsewhere may name any path.
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && (c.owns == nil || path.Ext(name) == ".go") {
		if content, err := os.ReadFile(name); err == nil {
			f = gosource.Parse(name, content)
		}
	}
	c.files[name] = f
	return f
}

// find returns the declaration that holds a line of the user's code, and its full name.
func (c *Code) find(at gosource.Position) (string, *gosource.Decl) {
	if _, own := c.packages[at.File]; !own {
		return "", nil
	}
	decl := c.file(at.File).At(at.Line)
	if decl == nil {
		return "", nil
	}
	return c.name(decl), decl
}

func (c *Code) name(decl *gosource.Decl) string {
	importPath := c.packages[decl.File.Path]
	if importPath == c.Program {
		importPath = "main"
	}
	return importPath + "." + decl.Name
}

// place returns where a frame is, or nil if that is not in the user's own code.
func (c *Code) place(frame profdiff.Frame) *place {
	if p, seen := c.places[frame]; seen {
		return p
	}
	p := &place{function: profdiff.Declared(frame.Function), Position: frame.Position}
	p.File = c.Locate(p.File)
	switch _, listed := c.packages[p.File]; {
	case listed:
		if name, decl := c.find(p.Position); decl != nil {
			p.function, p.decl = name, decl
		}
	case c.owns != nil && c.owns(frame):
		c.search(p)
	default:
		p = nil
	}
	c.places[frame] = p
	return p
}

// search looks for the source of a place in a binary that was built elsewhere.
// It accepts a file only if the right function is at that line.
func (c *Code) search(p *place) {
	if c.Dir == "" {
		return
	}
	candidates := []string{p.File}
	for rest := p.File; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		candidates = append(candidates, path.Join(filepath.ToSlash(c.Dir), rest))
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
func (c *Code) innermost(s profdiff.Stack) (*place, int) {
	return c.innermostThat(s, func(*place) bool { return true })
}

func (c *Code) innermostThat(s profdiff.Stack, accept func(*place) bool) (*place, int) {
	for i, frame := range s.Frames {
		if p := c.place(frame); p != nil && accept(p) {
			return p, i
		}
	}
	return nil, len(s.Frames)
}

// GuessOwner settles which frames are the user's own, in profiles whose packages are
// unknown: those outside the standard library and, unless that leaves none, outside
// the modules that were downloaded. Only the first guess counts.
func (c *Code) GuessOwner(profiles ...*profdiff.Profile) {
	if c.owns != nil {
		return
	}
	var frames []profdiff.Frame
	var goroot string
	for _, p := range profiles {
		for _, s := range p.Stacks {
			frames = append(frames, s.Frames...)
		}
	}
	for _, f := range frames {
		name := profdiff.Package(f.Function)
		root, found := strings.CutSuffix(path.Dir(f.File), "src/"+name)
		if found && goroot == "" && slices.Contains([]string{"runtime", "testing", "sync", "net/http"}, name) {
			goroot = root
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
	c.owns = func(f profdiff.Frame) bool { return !foreign(f) && !Downloaded(f.File) }
	if !slices.ContainsFunc(frames, c.owns) {
		c.owns = func(f profdiff.Frame) bool { return !foreign(f) }
	}
}
