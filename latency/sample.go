package latency

import "math/rand/v2"

// sampleSize is the most laps that a Benchmark keeps beyond exactLaps.
const sampleSize = 1 << 16

// A sample keeps one lap, in order, from each stretch of a run whose length is
// not known. The lap is chosen at random: every nth would see a pause that comes
// at a regular interval either always or never.
type sample struct {
	laps    []int64
	stretch int64 // its length, which doubles whenever laps is full
	next    int64 // the index in the run of the next lap to keep
	seen    int64
	random  rand.PCG
}

func newSample(size int) *sample { return &sample{laps: make([]int64, 0, size), stretch: 1} }

// add takes the next laps of the run.
func (s *sample) add(laps []int64) {
	end := s.seen + int64(len(laps))
	for s.next < end {
		if len(s.laps) == cap(s.laps) {
			s.halve()
		} else {
			s.laps = append(s.laps, laps[s.next-s.seen])
		}
		s.next = int64(len(s.laps))*s.stretch + int64(s.random.Uint64())&(s.stretch-1)
		if len(s.laps) == cap(s.laps) {
			s.next = int64(len(s.laps)) * s.stretch // halve as soon as there is more
		}
	}
	s.seen = end
}

func (s *sample) halve() {
	half := s.laps[:len(s.laps)/2]
	for i := range half {
		half[i] = s.laps[2*i+int(s.random.Uint64()&1)]
	}
	s.laps, s.stretch = half, 2*s.stretch
}
