package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tare/tare/internal/sys/atomicfile"
)

const journalVersion = 1

// ErrInUse says that the settings belong to a process that is still running.
var ErrInUse = errors.New("a tare that is still running has changed the machine's settings")

var errNotRoot = errors.New("it needs root")

// A record is the journal's file.
type record struct {
	Version int     `json:"version"`
	Boot    string  `json:"boot"` // a reboot undoes everything
	Undo    []entry `json:"undo"`
}

// An entry is one old value.
type entry struct {
	File  string `json:"file"`
	Value string `json:"value"`

	// Cgroup says that File is a cgroup to remove, and Value the one to which
	// its processes return.
	Cgroup bool `json:"cgroup,omitempty"`
}

// A journal is the right to change a machine's settings.
type journal struct {
	Machine
	lock *flock.Flock
}

func (m Machine) journalFile() string { return filepath.Join(m.Journal, "journal.json") }
func (m Machine) lockFile() string    { return filepath.Join(m.Journal, "lock") }

func (m Machine) journalled() bool {
	_, err := os.Stat(m.journalFile())
	return err == nil
}

// Abandoned reports whether a process that has ended left settings in force.
// It needs no root.
func (m Machine) Abandoned() bool {
	if !m.journalled() {
		return false
	}
	probe := flock.New(m.lockFile(), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return free || errors.Is(err, fs.ErrNotExist)
}

func (m Machine) openJournal() (*journal, error) {
	j := &journal{m, flock.New(m.lockFile(), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o644))}
	err := os.MkdirAll(m.Journal, 0o755)
	// Abandoned, in another process, holds the lock for an instant.
	for try := 0; err == nil; try++ {
		var locked bool
		locked, err = j.lock.TryLock()
		if locked {
			return j, nil
		}
		if try == 10 {
			return nil, ErrInUse
		}
		time.Sleep(m.Patience / 10)
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil, errNotRoot
	}
	return nil, fmt.Errorf("open the journal of settings: %w", err)
}

func (j *journal) close() { j.lock.Close() }

func (j *journal) boot() string {
	id, _ := j.read("proc/sys/kernel/random/boot_id")
	return id
}

func (j *journal) record(undo []entry) error {
	data, _ := json.MarshalIndent(record{journalVersion, j.boot(), undo}, "", "  ") // such plain values cannot fail
	// Root acts on what it says, so no umask may let others write it.
	return atomicfile.WritePerm(j.journalFile(), append(data, '\n'), 0o644)
}

// restore undoes what the journal holds, reports whether it held anything, and
// empties it if all went well.
func (j *journal) restore() (bool, error) {
	data, err := os.ReadFile(j.journalFile())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var r record
	if err == nil {
		r, err = parseRecord(data)
	}
	if err != nil {
		return false, fmt.Errorf("read %s: %w; put its values back yourself and delete it, or reboot", j.journalFile(), err)
	}
	if r.Boot != j.boot() {
		return false, os.Remove(j.journalFile())
	}
	if err := j.undo(r.Undo); err != nil {
		return true, fmt.Errorf("restore the machine's settings: %w; run tare lock -restore to try again, or delete %s to keep them",
			err, j.journalFile())
	}
	return true, os.Remove(j.journalFile())
}

func parseRecord(data []byte) (record, error) {
	var r record
	if err := json.Unmarshal(data, &r); err != nil {
		return r, err
	}
	if r.Version != journalVersion {
		return r, fmt.Errorf("it has version %d, and this tare reads version %d", r.Version, journalVersion)
	}
	for _, e := range r.Undo {
		known := strings.HasPrefix(e.File, cpuDir+"/") || e.File == aslrFile
		if e.Cgroup {
			known = e.File == reserved && fs.ValidPath(e.Value) && strings.HasPrefix(e.Value+"/", cgroupDir+"/")
		}
		if !known || !fs.ValidPath(e.File) {
			return r, fmt.Errorf("%q is no setting of tare's", e.File)
		}
	}
	return r, nil
}

// undo puts back every entry that it can. Doing so twice does no harm.
func (m Machine) undo(entries []entry) error {
	var errs []error
	var refused []entry
	for _, e := range entries {
		if e.Cgroup {
			errs = append(errs, m.dissolve(e.File, e.Value))
		} else if m.write(e.File, e.Value) != nil {
			refused = append(refused, e)
		}
	}
	// Some kernels refuse a lower limit until the upper one has moved.
	refusals := make(map[string]error)
	for _, e := range refused {
		refusals[e.File] = m.write(e.File, e.Value)
	}
	// A refusal is no failure if the value never changed.
	for _, e := range entries {
		if e.Cgroup {
			continue
		}
		if err := m.expect(e.File, e.Value, nil); err != nil {
			errs = append(errs, cmp.Or(refusals[e.File], err))
			m.Patience = 0 // the others have had as long
		}
	}
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) > 1 {
		return fmt.Errorf("%w, and %d more", errs[0], len(errs)-1)
	}
	return cmp.Or(errs...)
}

// remember returns the entries that would put files back as they are now.
func (m Machine) remember(files ...string) ([]entry, error) {
	var entries []entry
	for _, file := range files {
		value, err := m.read(file)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{File: file, Value: value})
	}
	return entries, nil
}
