package lock

import (
	"context"
	"os"
	"strings"

	"github.com/tare/tare/internal/sys/tune"
)

// Tune applies settings until the hold is released, through the daemon if there
// is one, and returns those that are not in force. It is for an exclusive hold,
// and may be called once. An error means that the daemon, and so the lock, is gone.
func (h *Hold) Tune(ctx context.Context, s tune.Settings) (misses []tune.Miss, err error) {
	switch {
	case h.Inherited:
		return s.Missed(tune.Miss{Reason: "the lock belongs to an outer command", Remedy: "give the flag to that", Unavailable: true}), nil
	case h.tareDaemon:
		reply, err := h.daemon.Tune(ctx, s)
		return reply.Misses, err
	case h.daemon != nil && s.Pin:
		// perflock's daemon can do this much, and the rest is tried here.
		refusal, err := h.daemon.SetGovernor(ctx, s.Percent)
		if err != nil {
			return nil, err
		}
		s.Pin, s.Percent = false, 0
		if refusal != "" {
			misses = append(misses, tune.Miss{
				Setting: tune.Frequency, Reason: "perflock's daemon says: " + refusal, Remedy: "give -governor none",
				Unavailable: strings.Contains(refusal, "no such file") || strings.Contains(refusal, "no power domains"),
			})
		}
	}
	if s == (tune.Settings{}) {
		return misses, nil
	}
	tuning, others := h.place.Machine().Apply(s, os.Getpid())
	h.tuning = tuning
	return append(misses, others...), nil
}
