package experiment

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/tare/tare/internal/experiment/macro"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/subject/benchmark"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace"
)

// A scenario is a benchmark that uses package scenario. It skips itself when it is listed, and package macro measures it.

// NoServiceCounters is the warning for a scenario in a run that asks for counters.
var NoServiceCounters = result.Diagnostic{
	Code: "scenario-not-counted", Message: "tare reads no counters of a scenario's services", Remedy: "count a benchmark of the code that they run",
}

// adoptScenario reports whether the last side's leaf of a benchmark is a scenario. Then that side's
// test binary drives every side, whatever the others have by that name.
func (j *job) adoptScenario(s *suite, b *result.Benchmark, m match) bool {
	last := len(m) - 1
	if !j.runsScenarios() {
		return false
	}
	if !m[last].IsScenario() {
		for side, leaf := range m {
			if leaf.IsScenario() && m[last].Name == "" {
				b.Outcomes[side], b.End = result.Outcome{State: result.Runs}, "" // it was removed
			}
		}
		return false
	}
	j.addScenario(s, b, m[last].Name, s.head().Part)
	return true
}

func (j *job) runsScenarios() bool { return j.hook != workspace.Recording || j.Selection.Scenarios }

func (j *job) addScenario(s *suite, b *result.Benchmark, leaf string, driver *workspace.Part) {
	b.Outcomes = slices.Repeat([]result.Outcome{{State: result.Runs}}, len(s.parts))
	b.Scenario, b.Grafted, b.Edited, b.Warnings = true, false, false, nil
	s.scenarios[b] = macro.Coded{Benchmark: b, Leaf: leaf, Driver: driver, Procs: j.chosenProcs(b.Procs)}
}

// adoptOutsideScenarios makes benchmarks of the scenarios that come from none of the sides.
func (j *job) adoptOutsideScenarios(ctx context.Context, s *suite) error {
	if !j.runsScenarios() {
		return nil
	}
	for _, d := range j.ws.BuildDrivers(ctx, s.Suite) {
		listing, _ := (&benchmark.Binary{Binary: *d.Binary}).List(ctx, j.Selection.Bench, benchmark.Listing{}) // the rest is left to the graft
		for _, leaves := range distinct.Group(listing.Leaves, func(leaf benchmark.Leaf) string { return benchname.Function(leaf.Name) }) {
			function := benchname.Function(leaves[0].Name)
			if !slices.Contains(d.Functions, function) {
				continue
			}
			var others int
			for _, leaf := range leaves {
				if !leaf.IsScenario() {
					others++
					continue
				}
				for _, procs := range j.procs() {
					b := s.newBenchmark(slices.Repeat(match{leaf}, len(s.parts)), procs)
					j.addScenario(s, b, leaf.Name, d.Part)
					s.benchmarks = append(s.benchmarks, b)
				}
			}
			if others > 0 {
				continue
			}
			if err := j.ws.LeaveTo(d, s.Suite, function); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// drivenFromOutside reports whether a leaf is a scenario that comes from none of the sides.
func (s *suite) drivenFromOutside(leaf string) bool {
	for _, c := range s.scenarios {
		if c.Leaf == leaf && c.Driver != s.head().Part {
			return true
		}
	}
	return false
}

// scenarios returns those that have been chosen.
func (j *job) scenarios() (all []macro.Coded) {
	for _, s := range j.suites {
		for _, b := range s.benchmarks {
			if b.Scenario {
				all = append(all, s.scenarios[b])
			}
		}
	}
	return all
}

// checkScenarios refuses sides that a scenario cannot have.
func (j *job) checkScenarios(context.Context) error {
	all := j.scenarios()
	switch {
	case len(all) == 0:
		return nil
	case all[0].Driver.Go == nil:
		return fmt.Errorf("%s is a scenario, whose services are built from source; name revisions, or leave it out with -bench", all[0].Leaf)
	case len(j.Selection.Rivals) > 0:
		return fmt.Errorf("%s is a scenario, which has no rivals; compare two ways of one with -head-env or -head-flags", all[0].Leaf)
	}
	return nil
}

func (j *job) measureScenarios(ctx context.Context) error {
	all := j.scenarios()
	if len(all) == 0 || ctx.Err() != nil {
		return nil
	}
	var deadline time.Time
	if j.MaxTime > 0 {
		deadline = j.deadline
	}
	services, err := macro.MeasureCoded(ctx, j.ws, j.Method, deadline, all)
	j.excuseServices(ctx, services)
	j.adoptSteps()
	return err
}

// adoptSteps puts the steps that the run has gained after their scenarios, in the suites and in any shard.
func (j *job) adoptSteps() {
	var place int // among all the suites' benchmarks
	for _, s := range j.suites {
		for _, b := range slices.Clone(s.benchmarks) {
			if !b.Scenario {
				place++
				continue
			}
			steps := slices.DeleteFunc(slices.Clone(j.run.Benchmarks), func(other *result.Benchmark) bool {
				return other.PartOf != b.Name || other.Package != b.Package || other.Procs != b.Procs
			})
			s.benchmarks = slices.Insert(s.benchmarks, slices.Index(s.benchmarks, b)+1, steps...)
			if shard := j.run.Shard; shard != nil {
				shard.Positions = slices.Insert(shard.Positions, place, slices.Repeat(shard.Positions[place:place+1], len(steps))...)
			}
			place += 1 + len(steps)
		}
	}
}

// excuseServices keeps the code that some services are built from out of what is unbenchmarked. Nothing counts what they run.
func (j *job) excuseServices(ctx context.Context, services []*workspace.Suite) {
	if len(j.run.Unbenchmarked) == 0 {
		return
	}
	folders := make(map[string]bool)
	for _, s := range services {
		p := s.Parts[len(s.Parts)-1]
		if p == nil {
			continue
		}
		linked, err := p.Go.Linked(ctx, p.Package)
		if err != nil {
			j.run.Unbenchmarked = nil
			return
		}
		for _, pkg := range linked {
			folders[p.Side.OwnPaths(pkg.Dir)] = true
		}
	}
	j.run.Unbenchmarked = slices.DeleteFunc(j.run.Unbenchmarked, func(site result.Site) bool {
		path := site.File
		if !filepath.IsAbs(path) {
			path = filepath.Join(j.ws.Dir, path)
		}
		return folders[filepath.Dir(path)]
	})
}

// scenarioTargets returns a target for each service of a scenario. They last until end is called.
func (j *job) scenarioTargets(ctx context.Context, c macro.Coded) (targets []*Target, end func(), err error) {
	recorder, err := macro.NewRecorder(ctx, j.ws, c)
	if err != nil {
		return nil, nil, err
	}
	c.Benchmark.End = ""
	services := recorder.Services()
	if len(services) == 0 {
		return []*Target{{Benchmark: c.Benchmark, Runners: make([]*Runner, len(j.ws.Sides))}}, recorder.Close, nil
	}
	for _, service := range services {
		b := *c.Benchmark
		if len(services) > 1 {
			b.Name += " (" + path.Base(service.ImportPath) + ")"
		}
		t := &Target{Benchmark: &b, Program: true, Service: true, Suite: service, Runners: make([]*Runner, len(service.Parts))}
		for side, p := range service.Parts {
			if b.Outcomes[side].State == result.Runs {
				t.Runners[side] = &Runner{part: &part{Part: p, job: j}, benchmark: &b, recorder: recorder}
			}
		}
		targets = append(targets, t)
	}
	return targets, recorder.Close, nil
}
