//go:build nohrtime

package latencytest

const timed = false
