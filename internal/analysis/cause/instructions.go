package cause

import (
	"strings"

	"github.com/tare/tare/internal/analysis/asm"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
)

// Disassemble gives a subject that has been explained its instructions, from each side's
// binary and CPU profiles. Rivals are listed side by side, and not compared.
func (e *Evidence) Disassemble(s *Subject, binaries [2]string, profiles [2][]*profdiff.File, rivals bool) (warnings []result.Diagnostic) {
	r := asm.Request{Subject: s.Name, Rivals: rivals}
	if e.Focus != nil {
		r.Focus = e.focusesOn
	}
	for side, code := range e.Code {
		if code != nil {
			r.Sides[side] = &asm.Side{Path: binaries[side], Profiles: profiles[side], Owner: code.declarationOf, Quote: code.sourceOf}
		}
	}
	for _, c := range s.Causes {
		if c.Kind != BenchmarkChanged {
			r.Named = append(r.Named, c.Function)
		}
	}
	s.Instructions, warnings = asm.List(r)
	return warnings
}

// declarationOf returns the name of the user's declaration that holds a frame, if there is one.
func (c *Code) declarationOf(frame profdiff.Frame) string {
	p := c.place(frame)
	if p != nil {
		return p.function
	}
	return ""
}

// sourceOf returns the line of a frame, which need not be the user's own, and the name of its declaration.
func (c *Code) sourceOf(frame profdiff.Frame) (line asm.Source, declared string) {
	file, own := frame.File, c.place(frame)
	if own != nil {
		file = own.File
	}
	line = asm.Source{File: c.UserPath(file), Line: frame.Line}
	// What lies at the paths of a binary from elsewhere may be another version.
	if c.owns != nil && (own == nil || own.decl == nil) {
		return line, ""
	}
	source := c.file(file)
	line.Code = strings.Join(strings.Fields(source.Line(frame.Line)), " ")
	if own != nil {
		return line, own.function
	}
	decl := source.At(frame.Line)
	if decl != nil {
		declared = source.Syntax.Name.Name + "." + decl.Name
	}
	return line, declared
}
