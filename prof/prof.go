// Package prof profiles a program from one line of its main function:
//
//	defer prof.Start(prof.CPUProfile, prof.MemProfile, prof.ProfilePath(".")).Stop()
//
// It stands in for github.com/pkg/profile. To switch, change the import:
//
//	import profile "github.com/tare/tare/prof"
//
// Unlike that package it records every kind that is named, not only the last.
// [Begin] returns errors where [Start] ends the program. SIGINT and SIGTERM write
// the profiles, and then do to the program what they would have done anyway.
package prof

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// A Profile is a session of profiling. The options of [Start] configure it.
type Profile struct {
	wanted        [kinds]bool
	dir           string
	memRate       int
	memView       string
	quiet         bool
	noHook        bool
	flushOnSignal bool

	unhook  func()
	closing sync.Once

	mu         sync.Mutex   // a signal and Close may come together
	recordings []*recording // nil once they are finished
	err        error
}

// running is global because the runtime's profilers are.
var running atomic.Bool

// Start begins to record the kinds of profile that the options name, or else the
// CPU profile. Call Stop on the result to write them out.
//
// It ends the program if a session is already running or a file cannot be created.
func Start(options ...func(*Profile)) interface{ Stop() } {
	p, err := Begin(options...)
	if err != nil {
		log.Fatal(err)
	}
	return p
}

// Begin is like [Start], but returns an error if it cannot begin. It then leaves
// nothing running, and every file as it was. Call [Profile.Close] to learn whether
// the files were written.
func Begin(options ...func(*Profile)) (*Profile, error) {
	p := &Profile{memRate: DefaultMemProfileRate, memView: "heap"}
	for _, option := range options {
		option(p)
	}
	if !slices.Contains(p.wanted[:], true) {
		p.wanted[cpu] = true
	}
	if !running.CompareAndSwap(false, true) {
		return nil, errors.New("profile: Start() already called; stop that session first, or name all the kinds in one call")
	}
	if err := p.begin(); err != nil {
		for _, r := range slices.Backward(p.recordings) {
			r.abandon()
		}
		running.Store(false)
		return nil, fmt.Errorf("profile: %w", err)
	}
	p.warnOfDistortion()
	recordings := p.recordings
	for _, r := range recordings {
		r.commit()
	}
	// The hook comes before the announcement, which a caller may answer with a signal.
	p.unhook = p.hook()
	for _, r := range recordings {
		if r.kind == memory {
			p.logf("%s enabled (rate %d), %s", r.name, p.memRate, r.out.Name())
		} else {
			p.logf("%s enabled, %s", r.name, r.out.Name())
		}
	}
	return p, nil
}

func (p *Profile) begin() (err error) {
	if p.dir == "" {
		p.dir, err = os.MkdirTemp("", "profile")
	} else {
		err = os.MkdirAll(p.dir, 0o777)
	}
	if err != nil {
		return fmt.Errorf("could not create the output directory: %w", err)
	}
	for k, wanted := range p.wanted {
		if !wanted {
			continue
		}
		r := &recording{profiler: p.profilers()[k], kind: kind(k)}
		if err := r.open(filepath.Join(p.dir, r.file)); err != nil {
			return fmt.Errorf("could not create a file for %s: %w", r.name, err)
		}
		p.recordings = append(p.recordings, r)
		if err := r.begin(); err != nil {
			return fmt.Errorf("could not start %s: %w", r.name, err)
		}
	}
	return nil
}

// Stop ends the session and writes its profiles. It logs any error, even under
// [Quiet]. It may be called again, and from any goroutine.
func (p *Profile) Stop() {
	if err := p.Close(); err != nil {
		log.Print(err)
	}
}

// Close is like [Profile.Stop], but returns any error. Every call returns the
// same result, and none returns before the files are complete.
func (p *Profile) Close() error {
	p.closing.Do(func() {
		if p.unhook == nil {
			return // it never began
		}
		p.mu.Lock()
		p.finish()
		p.mu.Unlock()
		p.unhook()
		running.Store(false)
	})
	return p.err
}

// checkpoint writes the profiles as they stand, and goes on recording. It needs p.mu.
func (p *Profile) checkpoint() {
	for _, r := range slices.Backward(p.recordings) {
		p.note(r, r.checkpoint())
	}
}

// finish writes the profiles for the last time. It needs p.mu.
func (p *Profile) finish() error {
	for _, r := range slices.Backward(p.recordings) {
		err := errors.Join(r.save(), r.out.Close())
		p.note(r, err)
		if err == nil {
			p.logf("%s disabled, %s", r.name, r.out.Name())
		}
	}
	p.recordings = nil
	return p.err
}

// note keeps an error for Close to return.
func (p *Profile) note(r *recording, err error) {
	if err != nil {
		p.err = errors.Join(p.err, fmt.Errorf("profile: %s is incomplete: %w", r.out.Name(), err))
	}
}

// Dir returns the directory that holds the profiles.
func (p *Profile) Dir() string { return p.dir }

func (p *Profile) logf(format string, args ...any) {
	if !p.quiet {
		log.Printf("profile: "+format, args...)
	}
}
