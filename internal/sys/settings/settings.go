// Package settings steadies a Linux machine for benchmarks, and puts it back.
//
// Every old value is in a journal before the first write, and every write is
// read back. Whoever changed the settings keeps the journal flocked, so one
// that is not was left by a crash, and anyone who may write can undo it.
package settings

import (
	"fmt"
	"slices"

	"github.com/tare/tare/internal/sys/host"
)

// A Request is the settings that are asked for. The zero value changes nothing.
// It crosses the daemon's socket, so fields may be added but not renamed.
type Request struct {
	// Pin holds the frequency at Percent of the way from the lowest to the highest.
	Pin     bool
	Percent int

	NoTurbo, NoSMT, NoASLR bool

	// Cores is a list such as 2-3,6 to keep for one process and its children.
	Cores string
}

// The names of the settings, as a Miss gives them.
const (
	Frequency = "frequency"
	Turbo     = "turbo"
	SMT       = "SMT"
	ASLR      = "address randomisation"
	Cores     = "cores"
)

// Check reports whether s makes sense on any machine.
func (s Request) Check() error {
	if s.Percent < 0 || s.Percent > 100 {
		return fmt.Errorf("a frequency of %d%% is not between 0%% and 100%%", s.Percent)
	}
	_, err := host.ParseCores(s.Cores)
	return err
}

// names returns those of the settings that s asks for.
func (s Request) names() []string {
	asked := map[string]bool{Turbo: s.NoTurbo, Frequency: s.Pin, SMT: s.NoSMT, ASLR: s.NoASLR, Cores: s.Cores != ""}
	return slices.DeleteFunc([]string{Turbo, Frequency, SMT, ASLR, Cores}, func(name string) bool { return !asked[name] })
}

// A Miss is a setting that was asked for and is not in force. Like a Request, it crosses the daemon's socket.
type Miss struct {
	Setting, Reason, Remedy string

	// Unavailable says that nothing was tried, for want of root or of such a control.
	Unavailable bool
}

// Missed returns a Miss for each setting in s.
func (s Request) Missed(reason, remedy string, unavailable bool) (misses []Miss) {
	for _, setting := range s.names() {
		misses = append(misses, Miss{setting, reason, remedy, unavailable})
	}
	return misses
}
