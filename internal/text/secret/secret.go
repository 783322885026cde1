// Package secret keeps credentials out of what tare saves and shows. A Set finds them
// in environments, flags and arguments, and then hides them wherever they are repeated.
//
// A value that could also be an innocent word or number is hidden in fewer places, so
// that it mangles no name or figure. After its own name it is always hidden.
package secret

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/text/distinct"
)

// Mark stands for what was removed. The second value of one name is Mark and a 2, and
// so on, so texts that differ only in a secret still differ. The number says nothing
// of the value.
const Mark = "REDACTED"

// MayBe reports whether some words may be those that were stored, with their secrets hidden.
func MayBe(stored, words []string) bool {
	return slices.EqualFunc(stored, words, func(stored, word string) bool {
		pattern := regexp.MustCompile(Mark+`[0-9]*`).ReplaceAllString(regexp.QuoteMeta(stored), ".*")
		matched, _ := regexp.MatchString(`(?s)^`+pattern+`$`, word)
		return matched || stored == word
	})
}

// A Set is the secrets that are known. The zero Set is empty, and a nil one hides nothing.
type Set struct {
	// OnlySure leaves alone the values that are merely not known to be harmless.
	OnlySure bool

	secrets []secret
	values  map[string][]string // by name, in the order found
}

type secret struct {
	name, value, mark string
	reach             reach
}

// A reach is where a value is hidden. Each includes those before it.
type reach int

const (
	afterName reach = iota
	inOutput        // as a word in what a program printed
	inProse         // as a word among others, which the name of a benchmark or package never is
	anywhere
)

const (
	// A shorter value would be found in innocent text.
	shortestAnywhere = 6
	// A shorter one would be found even in the few lines of a failure.
	shortestInOutput = 3
	// A longer number is unlikely to be one of a report's own.
	longestFigure = 7
	// So much of the start of a secret is hidden where a text was cut short.
	shortestStart = 8
)

// Add adds a value that is known to be secret. It may have no name.
func (s *Set) Add(name, value string) { s.add(name, value, reachOfSecret) }

// suspect adds a value that is not plainly harmless.
func (s *Set) suspect(name, value string) {
	if !s.OnlySure {
		s.add(name, value, reachOfSuspect)
	}
}

func reachOfSecret(value string) reach {
	switch {
	case len(value) < shortestInOutput:
		return afterName
	case isNumber(value) && len(value) <= longestFigure, len(value) < shortestAnywhere && isPlain(value):
		return inOutput
	case len(value) < shortestAnywhere || isPlain(value):
		return inProse
	}
	return anywhere
}

func reachOfSuspect(value string) reach {
	switch {
	case len(value) < shortestAnywhere:
		return afterName
	case isHex(value) || isNumber(value): // it may well be a commit
		return inOutput
	case isRandom(value):
		return anywhere
	}
	return inProse
}

func (s *Set) add(name, value string, reachOf func(string) reach) {
	if value == "" || strings.Contains(value, Mark) {
		return
	}
	if s.values == nil {
		s.values = make(map[string][]string)
	}
	s.values[name] = distinct.Append(s.values[name], value)
	mark := Mark
	if earlier := slices.Index(s.values[name], value); earlier > 0 && name != "" {
		mark += strconv.Itoa(earlier + 1)
	}
	for _, spelling := range spellings(value) {
		s.secrets = distinct.Append(s.secrets, secret{name: name, value: spelling, mark: mark, reach: reachOf(spelling)})
	}
}

// spellings returns the forms in which a program might print a value.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	all := []string{value, quoted[1 : len(quoted)-1], url.QueryEscape(value)}
	if decoded, err := url.PathUnescape(value); err == nil {
		all = append(all, decoded)
	}
	// Package testing indents each line of a message.
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestAnywhere {
			all = append(all, line)
		}
	}
	return all
}

// Text returns text without its secrets.
func (s *Set) Text(text string) string { return s.hide("", text, false) }

// Output is like Text, for what a program printed or an error that may quote that.
// It also hides short values, and the credentials of any URL.
func (s *Set) Output(text string) string { return s.hide("", text, true) }

// Words returns a copy of a program's arguments without their secrets.
func (s *Set) Words(words []string) []string {
	hidden := slices.Clone(words)
	previous := ""
	for i, word := range words {
		hidden[i] = s.hide(previous, word, false)
		previous = word
	}
	return hidden
}

// A span is a part of a text that a mark is to replace.
type span struct {
	start, end int
	mark       string
	named      bool
}

// hide replaces the secrets in text, which in a list follows the word previous.
func (s *Set) hide(previous, text string, output bool) string {
	if s == nil {
		return text
	}
	var spans []span
	for _, one := range s.secrets {
		spans = append(spans, one.find(previous, text, output)...)
	}
	text = replace(text, spans)
	if output && strings.Contains(text, "://") {
		text = anyURL().ReplaceAllStringFunc(text, URL)
	}
	return text
}

// replace puts one mark in the place of spans that overlap: that of the first and
// longest and, among equals, of one that follows its own name.
func replace(text string, spans []span) string {
	if spans == nil {
		return text
	}
	unnamed := func(s span) int {
		if s.named {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(spans, func(a, b span) int {
		return cmp.Or(a.start-b.start, b.end-a.end, unnamed(a)-unnamed(b))
	})
	var hidden strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			hidden.WriteString(text[done:s.start] + s.mark)
		}
		done = max(done, s.end)
	}
	return hidden.String() + text[done:]
}

// find returns the places in text where s is to be hidden.
func (s secret) find(previous, text string, output bool) (spans []span) {
	first := s.value[:min(len(s.value), shortestStart)]
	for start := 0; ; start++ {
		skipped := strings.Index(text[start:], first)
		if skipped < 0 {
			return spans
		}
		start += skipped
		end := start + len(first)
		for end < len(text) && end-start < len(s.value) && text[end] == s.value[end-start] {
			end++
		}
		before, after := text[:start], text[end:]
		whole := end-start == len(s.value)
		cut := strings.HasPrefix(after, "...") || strings.HasPrefix(after, "…")
		if !whole && !cut {
			continue
		}
		named := s.follows(previous, before) && !continues(after, "")
		if named || s.reaches(before, after, output) {
			spans = append(spans, span{start: start, end: end, mark: s.mark, named: named})
		}
	}
}

// follows reports whether the text before a value ends in the name of s.
func (s secret) follows(previous, before string) bool {
	if s.name == "" {
		return false
	}
	if before == "" {
		return previous == s.name && strings.HasPrefix(previous, "-")
	}
	name := strings.TrimRight(before, `=: '"\`)
	return strings.HasSuffix(name, s.name) && (name != before || strings.HasSuffix(s.name, "/"))
}

// reaches reports whether s is hidden between two texts, though its name is not there.
func (s secret) reaches(before, after string, output bool) bool {
	switch {
	case s.reach == anywhere:
		return true
	case s.reach >= inOutput && output:
		return isWord(before, after, "")
	case s.reach == inProse:
		return isWord(before, after, "./-") && (strings.Contains(before, " ") || strings.Contains(after, " "))
	}
	return false
}

// isWord reports whether what lies between two texts is no part of a longer word.
func isWord(before, after, joiners string) bool {
	outward := []byte(before[max(len(before)-2, 0):])
	slices.Reverse(outward)
	return !continues(string(outward), joiners) && !continues(after, joiners)
}

// continues reports whether text carries on a word: at once, after one of the
// joiners, or as the decimals of a number.
func continues(text, joiners string) bool {
	text = text[:min(len(text), 2)] + "  "
	decimal := text[0] == '.' && isDigit(text[1])
	return isAlphanumeric(text[0]) || decimal || strings.IndexByte(joiners, text[0]) >= 0 && isAlphanumeric(text[1])
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
