//go:build !linux

package httpload

import "context"

func newPreciseAlarm(ctx context.Context) alarm { return newAlarm(ctx) }
