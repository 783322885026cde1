package graft

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"iter"
	"strings"
)

type lexeme struct {
	offset int
	kind   token.Token
	text   string
}

// tokens yields the tokens of src without its comments, ignoring errors.
func tokens(src []byte) iter.Seq[lexeme] {
	return func(yield func(lexeme) bool) {
		var s scanner.Scanner
		f := token.NewFileSet().AddFile("", -1, len(src))
		s.Init(f, src, nil, 0)
		for {
			pos, kind, text := s.Scan()
			if kind == token.EOF || !yield(lexeme{f.Offset(pos), kind, text}) {
				return
			}
		}
	}
}

// digest sums up the code in part of f. An identifier whose offset is in
// qualifiers is replaced by that import path, so that the name of an import
// does not count and its path does.
func (f *file) digest(part span, qualifiers map[int]string) string {
	h := sha256.New()
	var separator token.Token // held back, because one is optional before a closing bracket
	for t := range tokens(f.src[part.start:part.end]) {
		switch t.kind {
		case token.SEMICOLON, token.COMMA:
			separator = t.kind
			continue
		case token.RPAREN, token.RBRACE, token.RBRACK:
			separator = 0
		case token.INT, token.FLOAT, token.IMAG:
			t.text = strings.ToLower(t.text) // as gofmt may
		}
		if path, ok := qualifiers[part.start+t.offset]; ok {
			t.text = path
		}
		fmt.Fprintf(h, "%d %d %d %s", separator, t.kind, len(t.text), t.text)
		separator = 0
	}
	return string(h.Sum(nil))
}

// directives returns the comments of d that instruct the compiler.
func (d *decl) directives() []*ast.Comment {
	if d.doc == nil {
		return nil
	}
	var list []*ast.Comment
	for _, c := range d.doc.List {
		if strings.HasPrefix(c.Text, "//go:") && !strings.HasPrefix(c.Text, "//go:generate") {
			list = append(list, c)
		}
	}
	return list
}
