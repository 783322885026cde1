package proc

import (
	"os"
	"os/signal"
)

// A Wrapper runs a program in tare's place, as time or nice would. The program
// keeps the terminal, the process group and any open files that tare was given.
type Wrapper struct{ signals chan os.Signal }

// Wrap catches the signals that would end tare, until Close. Those that come
// before Run are kept for the program.
func Wrap() *Wrapper {
	w := &Wrapper{make(chan os.Signal, 16)}
	catch(w.signals)
	return w
}

// Close lets signals end tare again.
func (w *Wrapper) Close() { signal.Stop(w.signals) }

func catch(signals chan<- os.Signal) {
	for _, s := range endingSignals() {
		// One that is ignored, as under nohup, stays so for the program.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
}
