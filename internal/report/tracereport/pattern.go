package tracereport

import (
	"fmt"
	"time"

	"github.com/tare/tare/internal/analysis/tracesum"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

func titleOf(p tracesum.Pattern) string {
	if p.Kind == tracesum.LockLimits && p.Share == 0 {
		return "a lock is contended"
	}
	return map[tracesum.Kind]string{
		tracesum.Serial:        "serial work",
		tracesum.Tiny:          "goroutines too small to pay",
		tracesum.ChannelLimits: "a channel is the bottleneck",
		tracesum.LockLimits:    "a lock is the bottleneck",
		tracesum.FewWorkers:    "too few workers",
	}[p.Kind]
}

// explain gives a pattern's evidence, and its remedy.
func explain(s *tracesum.Summary, p tracesum.Pattern) result.Diagnostic {
	var text, remedy string
	used := fmt.Sprintf("%.1f of %d cores were used", s.CoresUsed(), s.Procs)
	switch {
	case p.Kind == tracesum.Serial:
		text = fmt.Sprintf("for %s of the time one goroutine ran alone, mostly in %s", percent(p.Share), p.Place)
		remedy = "if that work has independent parts, share them evenly among GOMAXPROCS goroutines"
	case p.Kind == tracesum.Tiny:
		text = fmt.Sprintf("%s started %d goroutines, and %d of them ran for under %v",
			p.Place, p.Group.Count, p.Count, tracesum.BriefRun)
		remedy = "give each goroutine a batch of the work, 100µs of it or more"
	case p.Kind == tracesum.LockLimits:
		text = fmt.Sprintf("goroutines waited %s at %s, %s in all, and %s",
			phrase.Count(p.Count, "time"), place(p.Wait), seconds(p.Wait.Time), used)
		if p.Share == 0 {
			text += ", partly to spin on it"
		}
		remedy = "do less while holding the lock, split it by key, or give each goroutine its own state and merge at the end"
	case p.Kind == tracesum.FewWorkers && p.Wait != nil:
		text = fmt.Sprintf("work queued at %s for %s started by %s, and %s",
			p.Wait.Place, phrase.Count(p.Group.Peak, "goroutine"), p.Place, used)
		remedy = "start more: GOMAXPROCS of them if they compute, and more than that if they wait for I/O"
	case p.Kind == tracesum.FewWorkers:
		text = fmt.Sprintf("%s never had more than %s at work, and %s", p.Place, phrase.Count(p.Group.Peak, "goroutine"), used)
		remedy = "divide the work among GOMAXPROCS goroutines or more"
	case p.Share > 0:
		text = fmt.Sprintf("senders queued at %s, waiting for %s to receive, and %s", p.Place, p.Group.Start.Name(), used)
		remedy = "move work from the receiver to the senders, or add receivers; if the channel is a semaphore, give it more room"
	default:
		text = fmt.Sprintf("goroutines were parked %d times at %s, once for every %s that the program ran",
			p.Count, p.Place, seconds(s.Time[tracesum.Program]/time.Duration(p.Count)))
		remedy = "send batches rather than single items, or give the channel a buffer"
	}
	return result.Diagnostic{Code: string(p.Kind), Message: titleOf(p) + ": " + text, Remedy: remedy}
}

func place(w *tracesum.Wait) string {
	if w.Via == "" || w.Via == w.Place.Function {
		return w.Place.String()
	}
	return fmt.Sprintf("%s in %s", w.Place, w.Via)
}

// These shares of the time choose the words for a trace with no pattern, and nothing else.
const muchIdle, mostlyBusy = 0.25, 0.5

// allClear says what it means that s shows no pattern.
func allClear(s *tracesum.Summary) string {
	switch {
	case s.Duration < tracesum.Shortest:
		return "no pattern: the trace is too short to tell"
	case s.Quiet() > muchIdle:
		return fmt.Sprintf("no pattern: for %s of the time every goroutine was waiting", percent(s.Quiet()))
	case s.Procs == 1:
		return "no pattern: with one processor, nothing can run in parallel"
	case s.Saturated() >= mostlyBusy:
		return fmt.Sprintf("no pattern: there was work for every processor %s of the time", percent(s.Saturated()))
	}
	return fmt.Sprintf("no pattern explains why there was work for every processor only %s of the time", percent(s.Saturated()))
}
