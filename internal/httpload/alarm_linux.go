package httpload

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A timerFile is an alarm that the kernel rings. The runtime's own timers wake an
// idle process up to a millisecond late, which would count as latency.
type timerFile struct {
	timer
	fd   int
	file *os.File
	stop func() bool
}

func newPreciseAlarm(ctx context.Context) alarm {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return timer{ctx}
	}
	file := os.NewFile(uintptr(fd), "timer")
	return &timerFile{timer{ctx}, fd, file, context.AfterFunc(ctx, func() { file.SetReadDeadline(time.Unix(1, 0)) })}
}

func (t *timerFile) sleep(d time.Duration) {
	err := unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
	if err == nil {
		var rings [8]byte
		_, err = t.file.Read(rings[:])
	}
	if err != nil {
		t.timer.sleep(d)
	}
}

func (t *timerFile) close() {
	t.stop()
	t.file.Close()
}
