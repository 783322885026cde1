package benchtext

import (
	"slices"
	"strconv"
	"strings"
)

// numbers are the part of a result after its name: a count, then values with units.
type numbers struct {
	start  int // the index of the count among the line's fields, or else their number
	values []float64
	units  []string
	rest   []string // the fields that follow
}

func (n numbers) found() bool { return len(n.values) > 0 }

// fieldsOf splits a line at white space, and drops the markup of a Markdown
// table or code span.
func fieldsOf(line string) []string {
	if start := strings.TrimLeft(line, " \t->"); strings.HasPrefix(start, "|") || strings.HasPrefix(start, "`") {
		line = strings.NewReplacer("|", " ", "`", " ", "**", " ").Replace(line)
	}
	return strings.Fields(line)
}

// findNumbers returns the first numbers that run to the end of the fields, or else
// the first that give a time and are followed only by remarks.
func findNumbers(fields []string) numbers {
	best := numbers{start: len(fields)}
	for i := 0; i+2 < len(fields); i++ {
		// What a benchmark printed may run into its count, but a name's digits are no count.
		if !isDigit(fields[i][len(fields[i])-1]) || strings.Contains(fields[i], prefix) {
			continue
		}
		n := pairs(fields, i+1)
		n.start = i
		switch {
		case !n.found():
		case !isCount(fields[i]) && (n.units[0] != "ns/op" || !endsInCount(fields, i)):
			i += 2*len(n.values) - 1
		case len(n.rest) == 0:
			return n
		default:
			if !best.found() && n.units[0] == "ns/op" && !isNumber(n.rest[0]) && !slices.ContainsFunc(n.rest, isRate) {
				best = n
			}
			i += 2*len(n.values) - 1
		}
	}
	return best
}

// endsInCount reports whether a field that ends in a digit may be a log, or a row of
// dots, that ran into the count. A timestamp is not, nor is a value after a count.
func endsInCount(fields []string, i int) bool {
	if i > 0 && isCount(fields[i-1]) {
		return false
	}
	return !decorative(fields[i]) || strings.HasPrefix(fields[i], "..")
}

// pairs reads values and units from fields[at:], for as long as they last.
func pairs(fields []string, at int) (n numbers) {
	for n.rest = fields[at:]; len(n.rest) >= 2 && !isNumber(n.rest[1]); n.rest = n.rest[2:] {
		value, err := strconv.ParseFloat(n.rest[0], 64)
		if err != nil {
			break
		}
		n.values, n.units = append(n.values, value), append(n.units, n.rest[1])
	}
	return n
}

// fault says what keeps the fields after a name from being its numbers.
func fault(fields []string) string {
	switch {
	case len(fields) > 1 && isNumber(fields[0]) && isRate(fields[1]):
		return "the iteration count is missing"
	case !isCount(fields[0]):
		return quote(fields[0]) + " is not an iteration count"
	case len(fields) == 1:
		return "no values follow the iteration count"
	}
	switch rest := pairs(fields, 1).rest; {
	case len(rest) == 0:
		return "it is not laid out as go test does"
	case isNumber(rest[0]):
		return quote(rest[0]) + " has no unit"
	case strings.Contains(rest[0], ",") && hasDigit(rest[0]):
		return quote(rest[0]) + " has a comma; write it with none, and a point before any decimals"
	default:
		return quote(rest[0]) + " is not a number"
	}
}

// measures reports whether some field is a number of something per operation.
func measures(fields []string) bool {
	for i := 1; i < len(fields); i++ {
		if isPerOp(fields[i]) && isDigit(fields[i-1][len(fields[i-1])-1]) {
			return true
		}
	}
	return false
}

func isCount(field string) bool { return strings.Trim(field, "0123456789") == "" }

func isNumber(field string) bool {
	if !hasDigit(field[:min(len(field), 2)]) {
		return false
	}
	_, err := strconv.ParseFloat(field, 64)
	return err == nil
}

func hasDigit(field string) bool { return strings.ContainsAny(field, "0123456789") }

func isPerOp(field string) bool { return strings.HasSuffix(field, "/op") }

func isRate(field string) bool { return isPerOp(field) || strings.HasSuffix(field, "/s") }
