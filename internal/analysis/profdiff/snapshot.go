package profdiff

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// Snapshots are two heap, block or mutex profiles of one process. Those count from the
// start of the process, so the later holds all that the earlier does.
type Snapshots struct {
	Earlier, Later *File
}

// AsSnapshots reports whether two files, in either order, are snapshots of one process:
// they are of one binary, and no count in the later has fallen or gone.
func AsSnapshots(a, b *File) (Snapshots, bool) {
	if b.data.TimeNanos < a.data.TimeNanos {
		a, b = b, a
	}
	if !a.cumulative() || !b.cumulative() || !sameProgram(a.data, b.data) {
		return Snapshots{}, false
	}
	later := b.byStack()
	for key, earlier := range a.byStack() {
		if later[key] == nil || later[key].Value[eventColumn] < earlier.Value[eventColumn] {
			return Snapshots{}, false
		}
	}
	return Snapshots{a, b}, true
}

// eventColumn is where a cumulative profile counts its allocations or contentions.
const eventColumn = 0

// cumulative reports whether f counts from the start of its process.
func (f *File) cumulative() bool {
	counts := f.data.SampleType[eventColumn].Type
	return (counts == "alloc_objects" || counts == "contentions") && f.data.DurationNanos == 0 && f.Ops == 0
}

func sameProgram(a, b *profile.Profile) bool {
	sameType := func(x, y *profile.ValueType) bool { return x.Type == y.Type && x.Unit == y.Unit }
	if a.Period != b.Period || !slices.EqualFunc(a.SampleType, b.SampleType, sameType) {
		return false
	}
	if len(a.Mapping) == 0 || len(b.Mapping) == 0 {
		return true
	}
	x, y := a.Mapping[0], b.Mapping[0]
	return x.BuildID == y.BuildID && x.Start == y.Start && x.Limit == y.Limit
}

// byStack adds up the samples that have the same frames and the same size of object.
func (f *File) byStack() map[string]*profile.Sample {
	sums := make(map[string]*profile.Sample)
	for _, s := range f.data.Sample {
		// An allocation since the last collection has a sample, with no count or size yet.
		if s.Value[eventColumn] == 0 {
			continue
		}
		var key strings.Builder
		fmt.Fprint(&key, s.NumLabel["bytes"], frames(s))
		for _, location := range s.Location {
			fmt.Fprint(&key, " ", location.Address)
		}
		sum := sums[key.String()]
		if sum == nil {
			sum = &profile.Sample{Location: s.Location, NumLabel: s.NumLabel, Value: make([]int64, len(s.Value))}
			sums[key.String()] = sum
		}
		for i, value := range s.Value {
			sum.Value[i] += value
		}
	}
	return sums
}

// OfAllocations reports whether the files were asked for as profiles of all that was
// allocated, and not of the memory in use.
func (s Snapshots) OfAllocations() bool {
	return strings.HasPrefix(s.Later.data.DefaultSampleType, "alloc_")
}

// Between returns what a cumulative metric gained from one snapshot to the other.
func (s Snapshots) Between(m Metric) *Profile {
	gained := s.Later.byStack()
	for key, earlier := range s.Earlier.byStack() {
		// Times are converted from ticks anew in each, so equal counts may differ in them.
		if gained[key].Value[eventColumn] == earlier.Value[eventColumn] {
			delete(gained, key)
			continue
		}
		for i, value := range earlier.Value {
			gained[key].Value[i] -= value
		}
	}
	return s.Later.with(gained).Profile(m)
}

// Difference returns a pprof file of what the later snapshot has gained, as a server gives for ?seconds.
func (s Snapshots) Difference() ([]byte, error) {
	earlier := s.Earlier.data.Copy()
	earlier.Scale(-1)
	gained, err := profile.Merge([]*profile.Profile{earlier, s.Later.data})
	if err != nil {
		return nil, err
	}
	gained.TimeNanos, gained.DurationNanos = s.Later.data.TimeNanos, s.Later.data.TimeNanos-earlier.TimeNanos
	gained.DefaultSampleType = "alloc_space"
	var out bytes.Buffer
	err = gained.Write(&out)
	return out.Bytes(), err
}

// Turnover returns the memory in use in each snapshot, less what surely stayed in use
// from one to the other. That is the same sample of the same objects in both, so it
// adds no noise to their difference.
func (s Snapshots) Turnover() Sides {
	earlier, later := s.Earlier.byStack(), s.Later.byStack()
	allocatedBytes, allocatedObjects := s.Later.columns(Bytes)
	liveBytes, liveObjects := s.Later.columns(InUse)
	for key, before := range earlier {
		after := later[key]
		for live, allocated := range map[int]int{liveBytes: allocatedBytes, liveObjects: allocatedObjects} {
			if live < 0 || allocated < 0 {
				continue
			}
			fresh := after.Value[allocated] - before.Value[allocated]
			stayed := min(max(after.Value[live]-fresh, 0), before.Value[live])
			before.Value[live] -= stayed
			after.Value[live] -= stayed
		}
	}
	return Sides{{s.Earlier.with(earlier).Profile(InUse)}, {s.Later.with(later).Profile(InUse)}}
}

// with returns a file of f's kind that has other samples.
func (f *File) with(samples map[string]*profile.Sample) *File {
	data := &profile.Profile{SampleType: f.data.SampleType, Period: f.data.Period, Function: f.data.Function}
	for _, key := range slices.Sorted(maps.Keys(samples)) {
		data.Sample = append(data.Sample, samples[key])
	}
	return &File{data: data}
}
