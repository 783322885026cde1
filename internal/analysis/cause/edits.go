package cause

import (
	"bytes"
	"go/token"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gosource"
)

// An edit is a declaration that differs between the sides, by side. Either may be nil.
type edit [2]*gosource.Decl

func (e edit) onBoth() bool { return e[Base] != nil && e[Head] != nil }

// align pairs the lines of one side's version with those of the other's. Both must exist.
func (e edit) align(side int) *gosource.Alignment { return gosource.Align(e[side], e[1-side]) }

// edits is how the source differs between the sides.
type edits struct {
	decls  map[string]edit   // by full name
	values map[string]string // the full names of edited variables and constants, by their own
}

// testFunction matches the functions of a test file that no benchmark runs.
var testFunction = regexp.MustCompile(`^(Test|Example|Fuzz)`)

// findEdits compares the user's own files on two sides.
func findEdits(sides [2]*Code) edits {
	e := edits{decls: make(map[string]edit), values: make(map[string]string)}
	var byName [2]map[string]string // paths, by import path and file name
	for side, c := range sides {
		byName[side] = make(map[string]string)
		for file, importPath := range c.packages {
			byName[side][importPath+"/"+path.Base(file)] = file
		}
	}
	// A declaration may have moved to another file, and a name such as init may repeat.
	all := make(map[string][2][]*gosource.Decl)
	for side, c := range sides {
		for _, name := range slices.Sorted(maps.Keys(byName[side])) {
			file := byName[side][name]
			if path.Ext(file) != ".go" || sameContent(file, byName[1-side][name]) || c.file(file) == nil {
				continue
			}
			for _, decl := range c.file(file).Decls {
				if strings.HasSuffix(file, "_test.go") && decl.Name != "TestMain" && testFunction.MatchString(decl.Name) {
					continue
				}
				versions := all[c.name(decl)]
				versions[side] = append(versions[side], decl)
				all[c.name(decl)] = versions
			}
		}
	}
	for name, versions := range all {
		var differing edit
		for side, decls := range versions {
			for _, decl := range decls {
				if !slices.ContainsFunc(versions[1-side], func(other *gosource.Decl) bool { return gosource.Same(decl, other) }) {
					differing[side] = decl
				}
			}
		}
		if differing == (edit{}) {
			continue
		}
		e.decls[name] = differing
		if d := differing[Head]; differing.onBoth() && (d.Kind == token.VAR || d.Kind == token.CONST) && d.Name != "_" {
			e.values[d.Name] = name
		}
	}
	return e
}

// has reports whether a declaration differs between the sides.
func (e edits) has(name string) bool { return e.decls[name] != edit{} }

// oneSided reports whether a declaration is new in head, or gone from it.
func (e edits) oneSided(name string) bool { return e.has(name) && !e.decls[name].onBoth() }

func sameContent(a, b string) bool {
	if a == b {
		return true
	}
	contentA, errA := os.ReadFile(a)
	contentB, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(contentA, contentB)
}

// valueUsed returns the full name of an edited variable or constant that a
// declaration mentions, if there is one.
func (e edits) valueUsed(p *place) string {
	if p.decl == nil || len(e.values) == 0 {
		return ""
	}
	for _, word := range p.decl.Mentions() {
		name := e.values[word]
		samePackage := strings.TrimSuffix(name, word) == strings.TrimSuffix(p.function, p.decl.Name)
		if name != "" && name != p.function && (samePackage || token.IsExported(word)) {
			return name
		}
	}
	return ""
}

// rewritten returns the names of the declarations that both sides have in different forms.
func (e edits) rewritten() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.decls)), e.oneSided)
}

// editedLines returns the lines of one side's version that the other lacks. If
// there are none, it gives the places where the other's lines would be.
func (e edit) editedLines(side int) []int {
	if !e.onBoth() {
		return nil
	}
	lines := e.align(side).Edited()
	if len(lines) == 0 {
		back := e.align(1 - side)
		for _, line := range back.Edited() {
			place, _ := back.Line(line)
			lines = append(lines, place)
		}
	}
	return slices.Compact(lines)
}

// mostlyRewritten reports whether much of a function is different on each side. The
// compiler's decisions then differ as a matter of course, and explain nothing.
func (e edit) mostlyRewritten() bool {
	const (
		smallEdit = 3 // lines; keeps a small edit to a short function from counting as a rewrite
		oneLineIn = 3 // keeps a long function's few edited lines from doing so
	)
	mostly := func(side int) bool {
		edited := len(e.align(side).Edited())
		return edited > smallEdit && oneLineIn*edited > e[side].Last-e[side].First
	}
	return e.onBoth() && mostly(Base) && mostly(Head)
}

// counterpart returns the other side's version of the declaration around a place, or nil.
func (e *Evidence) counterpart(side int, at place) *gosource.Decl {
	if at.decl == nil || !e.Compared() {
		return nil
	}
	if versions, edited := e.edits.decls[at.function]; edited {
		return versions[1-side]
	}
	other := e.Code[1-side]
	for _, file := range slices.Sorted(maps.Keys(other.packages)) {
		if other.packages[file] != e.Code[side].packages[at.File] || other.file(file) == nil {
			continue
		}
		for _, decl := range other.file(file).Decls {
			if decl.Name == at.decl.Name && gosource.Same(decl, at.decl) {
				return decl
			}
		}
	}
	return nil
}

// placeOfEdit returns the first line that differs in head's version of a declaration.
func (e *Evidence) placeOfEdit(name string) place {
	versions := e.edits.decls[name]
	return e.Code[Head].placeOf(versions[Head], append(versions.editedLines(Head), versions[Head].First)[0])
}
