package benchtext

import (
	"bytes"
)

// This file is the fast way through a line. It takes only what go test itself
// prints, and allocates nothing. Whatever it declines is read again with care.
//
// Package benchfmt takes a quarter of benchstat's time just to read large samples, and
// strconv.ParseFloat is not much quicker. With either, tare stat would not be three
// times as fast as benchstat. BenchmarkStat in cmd/tare measures that.

const prefix = "Benchmark"

// clean reports whether line is a whole result in units that were seen before,
// and if so takes it.
func (s *stream) clean(line []byte) bool {
	if len(line) <= len(prefix) || string(line[:len(prefix)]) != prefix || line[len(line)-1] != '\n' || s.open.firm {
		return false
	}
	// The newline at the end stops each loop that follows.
	end := len(prefix)
	for '!' <= line[end] && line[end] <= '~' {
		end++
	}
	name := line[len(prefix):end]
	start := skipBlanks(line, end)
	at := start
	for isDigit(line[at]) {
		at++
	}
	if start == end || at == start {
		return false
	}
	for i, shape := range s.recent {
		if shape != nil && s.cleanValues(line, at, shape) {
			s.recent[0], s.recent[i] = shape, s.recent[0]
			s.open.name = ""
			s.add(s.current(), name, shape, s.values)
			return true
		}
	}
	return false
}

// cleanValues reports whether line, from at on, is values in the given units.
// It leaves them in s.values.
func (s *stream) cleanValues(line []byte, at int, shape *Shape) bool {
	s.values = s.values[:0]
	for i := range shape.Units {
		start := skipBlanks(line, at)
		value, end := decimal(line, start)
		unit := shape.Units[i].Written
		if start == at || end == start || line[end] != ' ' {
			return false
		}
		at = end + 1 + len(unit)
		if at >= len(line) || string(line[end+1:at]) != unit {
			return false
		}
		s.values = append(s.values, value)
	}
	return at == len(line)-1 || len(bytes.TrimSpace(line[at:])) == 0
}

// skipBlanks returns the index of the first byte from at on that is neither a
// space nor a tab.
func skipBlanks(line []byte, at int) int {
	for line[at] == ' ' || line[at] == '\t' {
		at++
	}
	return at
}

// decimal reads digits with an optional point, and returns where they end. It
// reads nothing if there are too many for one division to be correctly rounded.
func decimal(line []byte, start int) (value float64, end int) {
	var n int64
	for end = start; isDigit(line[end]); end++ {
		n = n*10 + int64(line[end]-'0')
	}
	value = float64(n)
	if line[end] == '.' && end > start {
		scale := int64(1)
		for end++; isDigit(line[end]); end++ {
			n, scale = n*10+int64(line[end]-'0'), scale*10
		}
		value = float64(n) / float64(scale)
	}
	const exactDigits = 15 // that a float64 holds
	if end-start > exactDigits {
		return 0, start
	}
	return value, end
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
