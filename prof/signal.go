package prof

import (
	"log"
	"os"
	"os/signal"
	"syscall"
)

// hook watches for the signals that the options ask for, until the session ends.
func (p *Profile) hook() {
	var signals []os.Signal
	if !p.noHook {
		signals = append(signals, os.Interrupt)
	}
	if p.flushOnSignal {
		signals = append(signals, syscall.SIGTERM)
	}
	if len(signals) == 0 {
		return
	}
	caught := make(chan os.Signal, 1)
	p.unhook = func() {
		signal.Stop(caught)
		close(caught)
	}
	signal.Notify(caught, signals...)
	go func() {
		sig, ok := <-caught
		if !ok {
			return
		}
		log.Printf("profile: caught %v, stopping profiles", sig)
		p.Stop()
		if !p.flushOnSignal {
			os.Exit(0)
		}
		raise(sig)
	}()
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
