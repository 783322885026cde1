//go:build !linux

package load

import "context"

func newPreciseAlarm(ctx context.Context) alarm { return timer{ctx} }
