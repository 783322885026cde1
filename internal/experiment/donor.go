package experiment

import (
	"context"
	"slices"

	"github.com/tare/tare/internal/result"
)

// addDonor makes the donor the last side, until dropDonor.
func (j *job) addDonor(ctx context.Context) error {
	if j.Donor == "" {
		return nil
	}
	donor := *j.sides[len(j.sides)-1]
	commit, err := donor.repo.Resolve(ctx, j.Donor)
	donor.Label, donor.commit = j.Donor, &commit
	j.sides, j.hasDonor = append(j.sides, &donor), true
	return err
}

// dropDonor removes the donor, once it has given its benchmarks to the other sides.
func (j *job) dropDonor() {
	if !j.hasDonor {
		return
	}
	last := len(j.sides) - 1
	j.sides, j.hasDonor = j.sides[:last], false
	for _, s := range j.suites {
		s.parts = s.parts[:last]
		s.benchmarks = slices.DeleteFunc(s.benchmarks, func(b *result.Benchmark) bool {
			b.Outcomes = b.Outcomes[:last]
			return !slices.ContainsFunc(b.Outcomes, func(o result.Outcome) bool { return o.State != result.Absent })
		})
	}
}
