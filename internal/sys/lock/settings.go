package lock

import (
	"context"
	"os"
	"strings"

	"github.com/tare/tare/internal/sys/settings"
)

// Tune applies settings until the hold is released, through the daemon if there
// is one, and returns those that are not in force. It is for an exclusive hold,
// and may be called once. An error means that the daemon, and so the lock, is gone.
func (h *Hold) Tune(ctx context.Context, s settings.Request) (misses []settings.Miss, err error) {
	switch {
	case h.Inherited:
		return s.Missed("the lock belongs to an outer command", "give the flag to that", true), nil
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
			// Its protocol has only the text of an error.
			absent := strings.Contains(refusal, "no such file") || strings.Contains(refusal, "no power domains")
			miss := settings.NewMiss(settings.Frequency, "perflock's daemon says: "+refusal, "give -governor none", absent)
			misses = append(misses, miss)
		}
	}
	if s == (settings.Request{}) {
		return misses, nil
	}
	tuning, others := h.place.Machine().Apply(s, os.Getpid())
	h.tuning = tuning
	return append(misses, others...), nil
}
