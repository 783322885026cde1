package cause

// addCounters adds to a subject what its counters say.
func (e *Evidence) addCounters(s *Subject) {}
