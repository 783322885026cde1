package latency

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// textVersion is that of the saved form. Any change to the form or to the
// buckets needs a new one, and the old must go on loading.
const textVersion = 1

// textHeader starts the saved form. Each bucket that is not empty follows, as
// its least duration, a colon and its count. Durations are in nanoseconds.
const textHeader = "latency/%d count=%d min=%d max=%d sum=%016x%016x"

// MarshalText returns the distribution as one line that names its version. Every
// later release will load it. In JSON, a Distribution is that line as a string.
func (d Distribution) MarshalText() ([]byte, error) {
	// With a pointer for a receiver, encoding/json would save a value as {}.
	text := fmt.Appendf(nil, textHeader, textVersion, d.count, int64(d.min), int64(d.max), d.sum.high, d.sum.low)
	for i, count := range &d.buckets {
		if count > 0 {
			low, _ := bucketRange(i)
			text = fmt.Appendf(text, " %d:%d", int64(low), count)
		}
	}
	return text, nil
}

// UnmarshalText replaces the distribution with one that MarshalText saved. After
// an error it is unchanged.
func (d *Distribution) UnmarshalText(text []byte) error {
	fields := strings.Fields(string(text))
	var version int
	if _, err := fmt.Sscanf(strings.Join(fields[:min(len(fields), 1)], ""), "latency/%d", &version); err != nil {
		return errors.New("latency: the text is not a saved distribution, which starts with latency/")
	}
	if version != textVersion {
		return fmt.Errorf("latency: the distribution was saved in version %d, and this release reads version %d; upgrade the package", version, textVersion)
	}
	loaded := new(Distribution)
	if !loaded.parse(fields) || !loaded.consistent() {
		return errors.New("latency: the saved distribution is damaged or cut short")
	}
	*d = *loaded
	return nil
}

func (d *Distribution) parse(fields []string) bool {
	const headerFields = 5
	if len(fields) < headerFields {
		return false
	}
	header := strings.Join(fields[:headerFields], " ")
	if _, err := fmt.Sscanf(header, textHeader, new(int), &d.count, &d.min, &d.max, &d.sum.high, &d.sum.low); err != nil {
		return false
	}
	for _, field := range fields[headerFields:] {
		left, right, _ := strings.Cut(field, ":")
		low, errLow := strconv.ParseUint(left, 10, 63)
		count, errCount := strconv.ParseUint(right, 10, 63)
		if errLow != nil || errCount != nil {
			return false
		}
		d.buckets[bucketOf(time.Duration(low))] = int64(count)
	}
	return true
}

// consistent reports whether the totals could have come from the buckets.
func (d *Distribution) consistent() bool {
	if d.count == 0 {
		return *d == Distribution{}
	}
	if d.min < 0 || d.min > d.max {
		return false
	}
	var count int64
	first, last := bucketOf(d.min), bucketOf(d.max)
	for i, n := range &d.buckets {
		if n > math.MaxInt64-count || n > 0 && (i < first || i > last) {
			return false
		}
		count += n
	}
	if count != d.count || d.buckets[first] == 0 || d.buckets[last] == 0 || d.sum.high >= uint64(count) {
		return false
	}
	return d.min <= d.Mean() && d.Mean() <= d.max
}
