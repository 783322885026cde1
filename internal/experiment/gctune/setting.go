package gctune

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Setting is a value for each of the collector's two variables.
type Setting struct {
	GOGC  int   // or Off
	Limit int64 // GOMEMLIMIT in bytes; zero for none
}

// Off is the GOGC that leaves the timing of collections to the limit alone.
const Off = math.MaxInt32

const mebibyte = 1 << 20

// defaultSetting returns what the runtime does when neither variable is set.
func defaultSetting() Setting { return Setting{GOGC: 100} }

// Env returns both variables, so that neither is inherited.
func (s Setting) Env() []string {
	gogc, limit := strconv.Itoa(s.GOGC), strconv.FormatInt(s.Limit, 10)
	if s.GOGC == Off {
		gogc = "off"
	}
	if s.Limit == 0 {
		limit = "off"
	} else if s.Limit%mebibyte == 0 {
		limit = fmt.Sprint(s.Limit/mebibyte, "MiB")
	}
	return []string{"GOGC=" + gogc, "GOMEMLIMIT=" + limit}
}

// String returns s as a shell would take it.
func (s Setting) String() string {
	env := s.Env()
	if s.Limit == 0 {
		return env[0]
	}
	return env[0] + " " + env[1]
}

// plan returns the settings to try besides the default, whose peak is known. Those
// of one limit are in rising order, so that each foretells the memory of the next.
func (o Options) plan(peak uint64) (settings []Setting) {
	switch {
	case o.chosen():
		gogcs, limits := o.GOGC, o.Limits
		if gogcs == nil {
			gogcs = []int{100, Off}
		}
		if limits == nil {
			limits = []int64{0}
		}
		for _, limit := range limits {
			for _, gogc := range gogcs {
				settings = append(settings, Setting{gogc, limit})
			}
		}
	case o.Cap == 0:
		settings = append(ladder(), limited(2*float64(peak)), limited(4*float64(peak)))
	default:
		// The limit is soft, and leaves out the binary and whatever C allocates.
		settings = append(ladder(), limited(0.6*float64(o.Cap)), limited(0.85*float64(o.Cap)))
		if peak > o.Cap {
			settings = append(settings, Setting{GOGC: 25})
		}
	}
	slices.SortFunc(settings, compareSettings)
	return slices.DeleteFunc(slices.Compact(settings), func(s Setting) bool { return s == defaultSetting() })
}

// chosen reports whether the user listed the settings.
func (o Options) chosen() bool { return o.GOGC != nil || o.Limits != nil }

func ladder() []Setting {
	return []Setting{{GOGC: 50}, {GOGC: 200}, {GOGC: 400}, {GOGC: 800}, {GOGC: 1600}}
}

func limited(bytes float64) Setting { return Setting{Off, max(int64(bytes/mebibyte), 1) * mebibyte} }

func compareSettings(a, b Setting) int {
	return cmp.Or(cmp.Compare(a.Limit, b.Limit), cmp.Compare(a.GOGC, b.GOGC))
}

// scale returns the most that s can take of some memory, given what it came to at
// a lower GOGC with no limit. The heap's goal grows no faster than GOGC does.
func (s Setting) scale(bytes uint64, at int) float64 {
	most := float64(bytes) * max(float64(s.GOGC)/float64(at), 1)
	if s.GOGC == Off {
		most = math.Inf(1)
	}
	if s.Limit > 0 {
		most = min(most, max(float64(s.Limit), float64(bytes)))
	}
	return most
}
