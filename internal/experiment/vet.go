package experiment

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tare/tare/internal/analysis/lint"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/awake"
)

// A vet looks for mistakes in the last side's benchmarks, a suite at a time, while the sides are built.
type vet struct {
	suites  chan *suite
	linting sync.WaitGroup
	found   map[*suite][]lint.Finding
}

func (j *job) newVet(ctx context.Context) *vet {
	v := &vet{suites: make(chan *suite, len(j.suites)), found: make(map[*suite][]lint.Finding)}
	v.linting.Go(func() {
		ctx, cancel := awake.WithTimeout(ctx, awake.Until(j.deadline)/3)
		defer cancel()
		for s := range v.suites {
			p := s.Parts[len(s.Parts)-1]
			if !j.Checks.Vet || p == nil || p.Go == nil {
				continue
			}
			// Whatever keeps the linter from working, the build or tare vet explains.
			if report, err := lint.Run(ctx, p.Go.Settings, nil, p.Package.ImportPath); err == nil {
				v.found[s] = report.Findings
			}
		}
	})
	return v
}

func (v *vet) start(s *suite) { v.suites <- s }

// finish waits for the linter, so that nothing runs beside a sample, and puts each finding on the rows that it concerns.
func (v *vet) finish() {
	close(v.suites)
	v.linting.Wait()
	for s, findings := range v.found {
		for _, f := range findings {
			s.addFinding(f)
		}
	}
}

// addFinding names the line of the cause, so that benchmarks which share a faulty
// helper share one note.
func (s *suite) addFinding(f lint.Finding) {
	message := fmt.Sprintf("%s, at %s:%d: %s", f.Code, filepath.Base(f.Cause.File), f.Cause.Line, f.Message)
	for _, b := range s.benchmarks {
		// Rivals give a row a name on each side.
		concerned := func(p *part) bool { return p.leaves[b].Name != "" && f.Concerns(benchname.Short(p.leaves[b].Name)) }
		if slices.ContainsFunc(s.parts, concerned) {
			b.Warn(f.Code, message, f.Remedy)
		}
	}
}
