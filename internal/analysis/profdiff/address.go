package profdiff

import "github.com/google/pprof/profile"

// A Sample is a stack of a CPU profile, with the addresses that were running.
type Sample struct {
	Count int
	Sites []Site // the innermost first
}

// A Site is an address in the process: that of the instruction which was
// interrupted, or one within a call that was in progress.
type Site struct {
	Address uint64
	Frames  []Frame // those inlined there, the innermost first, and last the function that holds them
}

// Samples returns those of a CPU profile.
func (f *File) Samples() (samples []Sample) {
	_, countAt := f.columns(CPU)
	if countAt < 0 {
		return nil
	}
	for _, sample := range f.data.Sample {
		s := Sample{Count: int(sample.Value[countAt])}
		for i, location := range sample.Location {
			site := Site{location.Address, frames(&profile.Sample{Location: sample.Location[i : i+1]})}
			s.Sites = append(s.Sites, site)
			if len(site.Frames) == 0 {
				s.Sites = nil // what preempted a goroutine is no call
			}
		}
		samples = append(samples, s)
	}
	return samples
}

// Executable returns the path of the program that took f, or nothing if the system did not say.
func (f *File) Executable() string {
	for _, location := range f.data.Location {
		if len(location.Line) > 0 && location.Line[0].Line > 0 && location.Mapping != nil {
			return location.Mapping.File
		}
	}
	return ""
}
