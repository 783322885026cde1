// Package settings steadies a Linux machine for benchmarks, and puts it back.
//
// Every old value is in a journal before the first write, and every write is
// read back. Whoever changed the settings keeps the journal flocked, so one
// that is not was left by a crash, and anyone who may write can undo it.
package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"syscall"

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

// A change is one setting, worked out but not yet made.
type change struct {
	setting string
	undo    []entry // in the order in which to restore them
	make    func() error
}

// An absent is the lack of a control on this machine.
type absent struct{ reason, remedy string }

func (a absent) Error() string { return a.reason }

// plan reads what a setting would overwrite. A change with nothing to undo is
// already in force.
func (m Machine) plan(setting string, s Request, pid int) (change, error) {
	switch setting {
	case Turbo:
		return m.planTurbo()
	case Frequency:
		return m.planFrequency(s.Percent)
	case SMT:
		return m.planSMT()
	case ASLR:
		return m.planASLR()
	}
	return m.planCores(s.Cores, pid)
}

// A Tuning is settings that are in force. A nil Tuning has changed nothing.
type Tuning struct{ journal *journal }

// Apply puts in force as much of s as it can, and returns what it could not.
// Reserved cores go to the process pid. Whatever a crash left is undone first.
func (m Machine) Apply(s Request, pid int) (*Tuning, []Miss) {
	if err := s.Check(); err != nil {
		return nil, s.Missed(err.Error(), "see tare help lock", false)
	}
	// Where there is nothing to change, not even the journal's folder is made.
	if changes, misses := m.planAll(s, pid); len(changes) == 0 && !m.Abandoned() {
		return nil, misses
	}
	j, err := m.openJournal()
	if err == nil {
		// Otherwise a crashed run's values would be journalled as the old ones.
		_, err = j.restore()
	}
	// One setting moves what another reads, so all are read before any is made.
	changes, misses := m.planAll(s, pid)
	if err == nil {
		err = j.record(undoing(changes))
	}
	if err != nil {
		if j != nil {
			j.close()
		}
		for _, c := range changes {
			misses = append(misses, miss(c.setting, err))
		}
		return nil, misses
	}
	for _, c := range changes {
		if err := c.make(); err != nil {
			misses = append(misses, miss(c.setting, err))
			// Half of a setting is worse than none. If this fails too, Restore says so.
			_ = m.undo(c.undo)
		}
	}
	return &Tuning{j}, misses
}

func (m Machine) planAll(s Request, pid int) (changes []change, misses []Miss) {
	for _, setting := range s.names() {
		c, err := m.plan(setting, s, pid)
		c.setting = setting
		if err != nil {
			misses = append(misses, miss(setting, err))
		} else if len(c.undo) > 0 {
			changes = append(changes, c)
		}
	}
	return changes, misses
}

// undoing returns the entries that undo changes. The frequency comes last: a
// core that is offline has none, and without turbo the old limit is out of reach.
func undoing(changes []change) []entry {
	var entries, last []entry
	for _, c := range slices.Backward(changes) {
		if c.setting == Frequency {
			last = c.undo
		} else {
			entries = append(entries, c.undo...)
		}
	}
	return append(entries, last...)
}

func miss(setting string, err error) Miss {
	m := Miss{Setting: setting, Reason: err.Error(), Remedy: "tare doctor shows what is in force"}
	lack, lacking := errors.AsType[absent](err)
	switch {
	case lacking && runtime.GOOS != "linux":
		m.Reason, m.Remedy, m.Unavailable = "it needs Linux", "leave the flag out", true
	case lacking:
		m.Remedy, m.Unavailable = lack.remedy, true
	case errors.Is(err, errNotRoot):
		m.Remedy, m.Unavailable = "use sudo, or have root run tare lock -daemon", true
	case errors.Is(err, syscall.EROFS):
		m.Remedy, m.Unavailable = "run tare lock on the host, outside the container", true
	case errors.Is(err, fs.ErrPermission):
		m.Remedy = "the firmware may have locked it; look in its set-up"
	}
	return m
}

// Restore puts back the old values. If any does not take, it stays in the
// journal for another try.
func (t *Tuning) Restore() error {
	if t == nil || t.journal == nil {
		return nil
	}
	j := t.journal
	t.journal = nil
	defer j.close()
	_, err := j.restore()
	return err
}

// Recover undoes the settings of a process that died, and reports whether there
// were any. It leaves those of a living process alone, and returns [ErrInUse].
func (m Machine) Recover() (bool, error) {
	if !m.journalled() {
		return false, nil
	}
	j, err := m.openJournal()
	if errors.Is(err, errNotRoot) {
		return false, errors.New("restoring the machine's settings needs root; run sudo tare lock -restore")
	} else if err != nil {
		return false, err
	}
	defer j.close()
	return j.restore()
}
