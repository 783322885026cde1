package gosource

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/scanner"
	"go/token"
	"iter"
	"slices"
	"strings"
)

// A Token is a token of Go, as go/scanner gives it.
type Token struct {
	Offset int
	Kind   token.Token
	Text   string // empty for an operator or a bracket
}

// Tokens yields the tokens of some source without its comments, ignoring errors.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var s scanner.Scanner
		f := token.NewFileSet().AddFile("", -1, len(text))
		s.Init(f, []byte(text), nil, 0)
		for {
			pos, kind, literal := s.Scan()
			if kind == token.EOF || !yield(Token{f.Offset(pos), kind, literal}) {
				return
			}
		}
	}
}

// Digest returns a string that is equal for pieces of source that differ only in
// comments and formatting. A token that starts at an offset in replace counts as that text.
func Digest(text string, replace map[int]string) string {
	h := sha256.New()
	var separator token.Token // held back, because one is optional before a closing bracket
	for t := range Tokens(text) {
		switch t.Kind {
		case token.SEMICOLON, token.COMMA:
			separator = t.Kind
			continue
		case token.RPAREN, token.RBRACE, token.RBRACK:
			separator = 0
		case token.INT, token.FLOAT, token.IMAG:
			t.Text = strings.ToLower(t.Text) // as gofmt may
		}
		t.Text = cmp.Or(replace[t.Offset], t.Text)
		fmt.Fprintf(h, "%d %d %d %s", separator, t.Kind, len(t.Text), t.Text)
		separator = 0
	}
	return string(h.Sum(nil))
}

// Same reports whether two declarations differ at most in comments and formatting.
func Same(a, b *Decl) bool { return a.Text == b.Text || Digest(a.Text, nil) == Digest(b.Text, nil) }

// SameLiterals reports whether two declarations have the same strings and
// numbers, which their machine code may only point to.
func SameLiterals(a, b *Decl) bool {
	literals := []token.Token{token.INT, token.FLOAT, token.IMAG, token.CHAR, token.STRING}
	return slices.Equal(a.words(literals...), b.words(literals...))
}

// Mentions returns the identifiers in d, in order and with repeats.
func (d *Decl) Mentions() []string { return d.words(token.IDENT) }

func (d *Decl) words(kinds ...token.Token) (words []string) {
	for t := range Tokens(d.Text) {
		if slices.Contains(kinds, t.Kind) {
			words = append(words, t.Text)
		}
	}
	return words
}
