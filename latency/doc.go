// Package latency times every iteration of a piece of code, and shows the whole
// distribution where a mean would hide the tail.
//
// A [Benchmark] times the turns of a loop, and a [Stopwatch] times laps that
// overlap or cross goroutines. A [Distribution] holds any number of durations in
// fixed memory, and can be merged and saved. A [Histogram] is for printing.
//
// The package has the API of github.com/loov/hrtime, so this is enough to switch:
//
//	import hrtime "github.com/tare/tare/latency"
//
// # The clock
//
// On amd64 and arm64 the clock is the processor's counter, if that runs at a
// constant rate, the system trusts it, and it agrees with the system's monotonic
// clock. Otherwise it is that monotonic clock. Nothing runs at import: the first
// use chooses and calibrates, which takes a few milliseconds.
//
// Each reading waits for all earlier instructions to finish. A lap includes the
// cost of one reading, which is [Overhead], and is not corrected for it.
package latency
