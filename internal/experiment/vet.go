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
	"github.com/tare/tare/internal/workspace"
)

// startVet begins to look for mistakes in the last side's benchmarks, while the
// sides are built. The function that it returns waits for that, so that nothing
// runs beside a sample, and puts each finding on the rows that it concerns.
func (j *job) startVet(ctx context.Context) (finish func()) {
	last := len(j.ws.Sides) - 1
	var parts []*workspace.Part
	for _, s := range j.suites {
		p := s.Parts[last]
		if j.Checks.Vet && p != nil && p.Go != nil && len(p.Functions) > 0 {
			parts = append(parts, p)
		}
	}
	byCommand := workspace.ByCommand(parts)
	var findings []lint.Finding
	var linting sync.WaitGroup
	linting.Go(func() {
		ctx, cancel := awake.WithTimeout(ctx, awake.Until(j.deadline)/3)
		defer cancel()
		for g, packages := range byCommand {
			var paths []string
			for _, p := range packages {
				paths = append(paths, p.ImportPath)
			}
			// Whatever keeps the linter from working, the build or tare vet explains.
			if report, err := lint.Run(ctx, g.Settings, nil, paths...); err == nil {
				findings = append(findings, report.Findings...)
			}
		}
	})
	return func() {
		linting.Wait()
		for _, s := range j.suites {
			for _, f := range findings {
				p := s.Parts[last]
				if p != nil && p.Package.ImportPath == f.Package {
					s.addFinding(f)
				}
			}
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
