package work

import (
	"strconv"
	"testing"
)

func BenchmarkJob(b *testing.B) {
	for i := range benchmarks {
		j := jobs[i%len(jobs)]
		b.Run(j.name+strconv.Itoa(i/len(jobs)), func(b *testing.B) {
			step := j.start(b)
			if !j.parallel {
				for b.Loop() {
					run(step)
				}
				return
			}
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					run(step)
				}
			})
		})
	}
}
