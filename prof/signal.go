package prof

import (
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const (
	// reaction is how long a program has to remove its handler on getting a signal,
	// so that it does not do that in the middle of withdraw.
	reaction = 50 * time.Millisecond

	// dying is how long Close is held up once a signal is raised again, so that main
	// cannot return with status 0 before the signal arrives.
	dying = time.Second
)

// hook watches for the signals that the options ask for, and returns the function
// that ends the watch. That waits for the answer to any signal that has come.
func (p *Profile) hook() (unhook func()) {
	var signals []os.Signal
	if !p.noHook {
		signals = append(signals, os.Interrupt)
	}
	if !p.noHook || p.flushOnSignal {
		signals = append(signals, syscall.SIGTERM)
	}
	var watchers sync.WaitGroup
	var channels []chan os.Signal
	ending := make(chan struct{})
	for _, sig := range signals {
		// A handler would stop it from being ignored.
		if signal.Ignored(sig) {
			continue
		}
		caught := make(chan os.Signal, 1)
		signal.Notify(caught, sig)
		channels = append(channels, caught)
		watchers.Go(func() {
			select {
			case <-caught:
			case <-ending:
				if len(caught) == 0 {
					return
				}
			}
			p.answer(caught, sig)
		})
	}
	return func() {
		close(ending)
		watchers.Wait()
		for _, caught := range channels {
			unregister(caught)
		}
	}
}

// answer writes the profiles, and lets sig do what it would have done without them.
func (p *Profile) answer(caught chan os.Signal, sig os.Signal) {
	log.Printf("profile: caught %v, writing profiles", sig)
	p.mu.Lock()
	defer p.mu.Unlock()
	// A program that handles the signal may exit without calling Stop.
	p.checkpoint()
	time.Sleep(reaction)

	blockRate := 0
	if p.wanted[block] && len(p.recordings) > 0 {
		blockRate = 1
	}
	switch state := withdraw(caught, sig, blockRate); {
	case state == handlerPresent:
	case state == handlerUnknown && !p.flushOnSignal:
		log.Printf("profile: the program may be shutting down by itself; if not, send the signal again")
	default:
		if err := p.finish(); err != nil {
			log.Print(err)
		}
		raise(sig)
		time.Sleep(dying)
	}
}

// raise sends sig to this process. Where a process cannot signal itself, as on
// Windows, it exits with the status that a shell gives for that signal.
func raise(sig os.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err == nil && self.Signal(sig) == nil {
		return
	}
	if sig == os.Interrupt {
		os.Exit(130)
	}
	os.Exit(143)
}
