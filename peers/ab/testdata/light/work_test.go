package work

import (
	"strconv"
	"testing"
)

func BenchmarkJob(b *testing.B) {
	for i := range benchmarks {
		j := jobs[i%len(jobs)]
		b.Run(j.name+strconv.Itoa(i/len(jobs)), func(b *testing.B) {
			for b.Loop() {
				j.run()
			}
		})
	}
}
