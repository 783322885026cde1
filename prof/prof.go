// Package prof profiles a program from one line of its main function:
//
//	defer prof.Start(prof.CPUProfile, prof.MemProfile, prof.ProfilePath(".")).Stop()
//
// It stands in for github.com/pkg/profile. To switch, change the import:
//
//	import profile "github.com/tare/tare/prof"
//
// Unlike that package it records every kind that is named, not only the last.
// [Begin] returns errors where [Start] ends the program, and [FlushOnSignal]
// saves the profiles of a program that is terminated.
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

	recordings []recording
	unhook     func()
	closing    sync.Once
	err        error
}

// A recording is one kind of profile on its way to a file.
type recording struct {
	name   string
	file   *os.File
	finish func() error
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

// Begin is like [Start], but returns an error and leaves nothing running if it
// cannot begin. Call [Profile.Close] to learn whether the files were written.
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
			r.close()
			os.Remove(r.file.Name())
		}
		running.Store(false)
		return nil, fmt.Errorf("profile: %w", err)
	}
	for _, warning := range p.disturbances() {
		p.logf("warning: %s; record them in separate runs to be sure of both", warning)
	}
	// The hook comes before the announcement, which a caller may answer with a signal.
	p.hook()
	for _, r := range p.recordings {
		p.logf("%s, %s", p.announce(r.name), r.file.Name())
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
		profiler := p.profiler(kind(k))
		file, err := os.Create(filepath.Join(p.dir, profiler.file))
		if err != nil {
			return fmt.Errorf("could not create a file for %s: %w", profiler.name, err)
		}
		out := &checkedWriter{w: file}
		finish, err := profiler.start(out)
		if err != nil {
			file.Close()
			os.Remove(file.Name())
			return fmt.Errorf("could not start %s: %w", profiler.name, err)
		}
		p.recordings = append(p.recordings, recording{profiler.name, file, func() error {
			if err := finish(); err != nil {
				return err
			}
			return out.err
		}})
	}
	return nil
}

func (r recording) close() error { return errors.Join(r.finish(), r.file.Close()) }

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
		for _, r := range slices.Backward(p.recordings) {
			if err := r.close(); err != nil {
				p.err = errors.Join(p.err, fmt.Errorf("profile: %s is incomplete: %w", r.file.Name(), err))
				continue
			}
			p.logf("%s disabled, %s", r.name, r.file.Name())
		}
		if p.unhook != nil {
			p.unhook()
		}
		if len(p.recordings) > 0 {
			running.Store(false)
		}
	})
	return p.err
}

// Dir returns the directory that holds the profiles.
func (p *Profile) Dir() string { return p.dir }

func (p *Profile) announce(name string) string {
	if name == p.profiler(memory).name {
		return fmt.Sprintf("%s enabled (rate %d)", name, p.memRate)
	}
	return name + " enabled"
}

func (p *Profile) logf(format string, args ...any) {
	if !p.quiet {
		log.Printf("profile: "+format, args...)
	}
}
