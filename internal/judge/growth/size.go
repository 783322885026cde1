package growth

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// largest keeps the cube of any size far from overflow.
const largest = 1e30

var (
	// numeral matches 2^10, 1<<10, 1_000, 1.5 and 1e+06. Only zeros may follow
	// a separator, since 10_100 is more often two numbers than one.
	numeral = regexp.MustCompile(`(\d+)(\^|\*\*|<<)(\d+)|\d+(?:[_,]000)+|\d+(?:\.\d+)?(?:[eE]\+?\d+)?`)
	// multiple matches what may follow a numeral as a part of the size.
	multiple = regexp.MustCompile(`^(?:[_ ]?([kKmMgGT])(i?)[bB]|([kKmMgGT])(i?)|[bB])`)
	// notSize matches what makes a numeral a time, a share or a width.
	notSize = regexp.MustCompile(`^[_-]?(?:%|(?:[nuµμm]?s|sec|min|h|[pP]ct|[pP]ercent|[bB]it)(?:$|[^a-z]))`)
	// grouped matches a whole number with separators of thousands.
	grouped = regexp.MustCompile(`^\d{1,3}([_,]\d{3})+$`)
	// words splits a name at punctuation and at capitals.
	words = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

// The words that label a number as a size, and as anything else: a part of a
// name such as SHA256 or Uint32, a setting, or a degree of parallelism.
const (
	sizeLabels  = " n size len length count items elements elems entries keys rows cols lines bytes nodes depth "
	otherLabels = " sha md crc fnv adler aes base ipv http tls go v version " +
		"seed id case test example variant mode level quality port status code radix align alignment offset " +
		"pct percent percentile ratio rate prob probability parallel parallelism concurrency" + processors
	processors = " cpu cpus core cores procs gomaxprocs thread threads worker workers "
	types      = " int uint float complex utf "
)

// A number is a size within a name.
type number struct {
	start, end int
	size       float64
	labelled   bool // by a word that means a size
}

// numbers returns the numbers in name that could be sizes.
func numbers(name string) []number {
	var found []number
	for at := 0; ; {
		n, ok := scan(name, at)
		if !ok {
			return found
		}
		before := name[at:n.start]
		after, _, _ := strings.Cut(name[n.end:], "/")
		at = n.end
		label := " " + lastWord(before) + " "
		switch {
		case n.size != math.Trunc(n.size) || n.size > largest:
		case strings.HasSuffix(before, "#"): // package testing numbers repeated names
		case slices.ContainsFunc([]string{"=-", "/-", "--"}, func(minus string) bool { return strings.HasSuffix(before, minus) }):
		case notSize.MatchString(after):
		case strings.Contains(processors, " "+strings.ToLower(strings.TrimLeft(after, "-_"))+" "):
		case strings.Contains(types, label) && slices.Contains([]float64{8, 16, 32, 64, 128}, n.size) && !setApart(name, n, before):
		case strings.Contains(otherLabels, label) && !n.labelled && !setApart(name, n, before):
		default:
			n.labelled = n.labelled || strings.Contains(sizeLabels, label)
			found = append(found, n)
		}
	}
}

// setApart reports whether n only follows the name of a benchmark, as in
// SortInt_1000, and is not the value of its last word, as in Sort/level_9.
func setApart(name string, n number, before string) bool {
	return !strings.Contains(name[:n.start], "/") && strings.HasSuffix(before, "_")
}

// lastWord returns the word with which text ends, in lower case, if at most one
// sign other than a slash follows it.
func lastWord(text string) string {
	if text != "" && strings.ContainsAny(text[len(text)-1:], "=-_:") {
		text = text[:len(text)-1]
	}
	all := words.FindAllString(text, -1)
	if len(all) == 0 || !strings.HasSuffix(text, all[len(all)-1]) {
		return ""
	}
	return strings.ToLower(all[len(all)-1])
}

// scan returns the first number in text from an offset on.
func scan(text string, from int) (number, bool) {
	place := numeral.FindStringIndex(text[from:])
	if place == nil {
		return number{}, false
	}
	n := number{start: from + place[0], end: from + place[1]}
	value := func(digits string) float64 {
		// The only error is overflow, which gives an infinity.
		v, _ := strconv.ParseFloat(ungrouped(digits), 64)
		return v
	}
	switch m := numeral.FindStringSubmatch(text[n.start:n.end]); m[2] {
	case "":
		n.size = value(m[0])
	case "<<":
		n.size = value(m[1]) * math.Exp2(value(m[3]))
	default:
		n.size = math.Pow(value(m[1]), value(m[3]))
	}

	m := multiple.FindStringSubmatch(text[n.end:])
	if m == nil {
		return n, true
	}
	if rest := text[n.end+len(m[0]):]; rest != "" && unicode.IsLower(rune(rest[0])) && rest[0] != 'x' {
		return n, true // the letter starts a word, as in 10Keys
	}
	n.end += len(m[0])
	n.labelled = true
	if prefix := strings.ToUpper(m[1] + m[3]); prefix != "" {
		base := 1000.0
		if m[2]+m[4] == "i" {
			base = 1024
		}
		n.size = math.Round(n.size * math.Pow(base, float64(1+strings.Index("KMGT", prefix))))
	}
	return n, true
}

// ParseSize reads a size as it may be spelled in the name of a benchmark.
func ParseSize(text string) (float64, error) {
	text = strings.TrimSpace(text)
	if grouped.MatchString(text) {
		text = ungrouped(text)
	}
	n, ok := scan(text, 0)
	if !ok || n.start > 0 || n.end < len(text) || !(n.size >= 1 && n.size <= largest) {
		return 0, errors.New("write a size of 1 or more, such as 5000, 1e6, 10M or 64KiB")
	}
	return n.size, nil
}

func ungrouped(digits string) string {
	return strings.ReplaceAll(strings.ReplaceAll(digits, "_", ""), ",", "")
}
