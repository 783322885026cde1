package document

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// columns returns the width of text, whatever the locale. A character of no width counts as
// one, since some who check a commit message count characters.
func columns(text string) (n int) {
	var western runewidth.Condition
	for _, r := range text {
		n += max(western.RuneWidth(r), 1)
	}
	return n
}

// cut splits text after as much as fits in width.
func cut(text string, width int) (head, rest string) {
	for i, r := range text {
		width -= columns(string(r))
		if width < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// cutName is cut, but it splits after a slash if that wastes less than half the width.
func cutName(name string, width int) (head, rest string) {
	head, _ = cut(name, width)
	if slash := strings.LastIndex(head, "/"); slash > len(head)/2 {
		head = head[:slash+1]
	}
	return head, name[len(head):]
}

// shorten marks and drops the end of a text that is wider than width.
func shorten(text string, width int) string {
	const mark = "..."
	if columns(text) <= width {
		return text
	}
	head, _ := cut(text, width-len(mark))
	return head + mark
}

var bareWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// shellQuote returns a word as a shell must be given it. One with control characters needs bash, ksh or zsh.
func shellQuote(word string) string {
	switch {
	case bareWord.MatchString(word) && !misread.MatchString(word):
		return word
	case !strings.ContainsFunc(word, isControl) && utf8.ValidString(word):
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	quoted := strconv.Quote(word)
	return "$'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
}

// CommandLine returns some words as they would be typed in a shell.
func CommandLine(words []string) string { return strings.Join(each(words, shellQuote), " ") }

// foldCommand returns lines of a commit message that a shell reads as the words.
func foldCommand(words []string) (lines []string) {
	const indent, continued = "    ", ` \`
	line := indent + shellQuote(words[0])
	for i := 1; i < len(words); i++ {
		word := shellQuote(words[i])
		// A flag stays with its value, where one line holds both.
		if i+1 < len(words) && strings.HasPrefix(words[i], "-") && !strings.HasPrefix(words[i+1], "-") {
			if both := word + " " + shellQuote(words[i+1]); columns(indent+indent+both+continued) <= commitWidth {
				word, i = both, i+1
			}
		}
		if columns(line+" "+word+continued) <= commitWidth {
			line += " " + word
			continue
		}
		lines, line = append(lines, line+continued), indent+indent
		// A word that no line holds goes on in the first column, since a space would end it.
		for rest := words[i]; columns(line+word+continued) > commitWidth; word = shellQuote(rest) {
			var piece string
			piece, rest = quotedPiece(rest, commitWidth-columns(line+continued))
			lines, line = append(lines, line+piece+`\`), ""
		}
		line += word
	}
	return append(lines, line)
}

// quotedPiece splits a word after as much as fits in width once it is quoted, and quotes that.
func quotedPiece(word string, width int) (piece, rest string) {
	for room := width; ; room-- {
		piece, rest = cut(word, room)
		if columns(shellQuote(piece)) <= width {
			return shellQuote(piece), rest
		}
	}
}
