package scenario

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/tare/tare/internal/schedule"
	"github.com/tare/tare/internal/subject/drive"
)

// A sitting is one stretch of load, whose clock stops between calls of until.
type sitting struct {
	ctx     context.Context
	cancel  context.CancelFunc
	clock   schedule.Clock
	timeout time.Duration
	op      Operation

	pace     schedule.Options
	schedule *schedule.Schedule
	recorder *recorder
	users    schedule.Users[*User]
}

// sit returns a sitting that is yet to begin.
func sit(ctx context.Context, load drive.Load, op Operation, clock schedule.Clock) *sitting {
	s := &sitting{clock: clock, timeout: load.Timeout, op: op}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.pace = schedule.Options{Workers: load.WorkersOrDefault(), Rate: load.Rate, Think: load.Think}
	s.users.New, s.users.ByTurn = func(id int) *User { return &User{ID: id, now: clock.Now} }, load.Rate > 0
	return s
}

// begin starts a new schedule and a new record, with the same users. Zero is no limit.
func (s *sitting) begin(length time.Duration, count int64) {
	s.pace.Duration, s.pace.Count = length, count
	s.schedule, s.recorder = schedule.New(s.ctx, s.pace, s.clock), newRecorder()
}

// until sends load until the clock reads at least t and no operation is running, and then closes the channel.
func (s *sitting) until(t time.Duration) <-chan struct{} {
	return s.schedule.Until(t, func(turns iter.Seq[schedule.Turn]) { s.users.Serve(turns, s.operate) })
}

var errLate = errors.New("it took longer than the load's Timeout")

// operate has a user take a turn, and reports whether the load goes on.
func (s *sitting) operate(u *User, turn schedule.Turn) bool {
	ctx, cancel := context.WithTimeout(s.ctx, s.timeout)
	u.steps = u.steps[:0]
	suspended, start := s.clock.Suspended(), s.clock.Now()
	err := s.op(ctx, u)
	took := s.clock.Now() - start
	cancel()
	// Neither its time nor its error would be the server's doing.
	if s.clock.Suspended() != suspended || s.ctx.Err() != nil {
		return s.ctx.Err() == nil
	}
	if took >= s.timeout {
		err = cmp.Or(err, errLate)
	}
	if s.pace.Rate > 0 {
		took += max(s.schedule.At(start, suspended)-turn.Due, 0)
	}
	s.recorder.add(took, err, u.steps)
	return true
}

// close closes the users' state, and returns what became of the operations since begin. The clock must have stopped.
func (s *sitting) close() (*drive.Tally, error) {
	s.cancel()
	for _, u := range s.users.All() {
		if state, ok := u.State.(io.Closer); ok {
			_ = state.Close() // the load is over, and the server may have closed its end first
		}
	}
	tally, err := s.recorder.finish()
	tally.Elapsed, tally.Unsent = s.schedule.Elapsed(), s.schedule.Unsent()
	return tally, err
}
