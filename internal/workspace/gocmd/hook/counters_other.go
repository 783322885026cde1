//go:build ignore

package testing

// Only Linux has counters.

type tareCounters struct{}

func tareOpenCounters(tareFields) *tareCounters { return nil }

func (*tareCounters) start() {}

func (*tareCounters) stop(*tareTimer) {}

func (*tareCounters) reset() {}

func (*tareCounters) report(add func(string, any)) {}
