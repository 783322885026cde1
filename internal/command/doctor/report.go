package doctor

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

// document returns the report for people.
func (r *Report) document() *document.Document {
	d := &document.Document{Title: "How far this machine can be trusted", Facts: []string{report.Platform("", r.Machine)}}
	d.Add(checkTable(r.Checks))
	if slices.ContainsFunc(r.Noise, Noise.Known) {
		d.Add(noiseTable(r))
	}
	d.Add(document.Paragraphs(summary(r)...)...)
	return d
}

func checkTable(checks []Check) *document.Table {
	tones := map[Status]document.Tone{Fine: document.Good, Warning: document.Bad, Unknown: document.Doubtful}
	t := document.NewTable("check", "finding", "status")
	for _, c := range checks {
		line := t.AddLine(c.Name, c.Message, string(c.Status))
		line.Tone = tones[c.Status]
		if c.Remedy != "" {
			line.Footnotes = t.Cite(document.NewNote(c.Remedy, ""))
		}
	}
	return t
}

func noiseTable(r *Report) *document.Table {
	t := new(document.Table)
	for _, n := range r.Noise {
		if !n.Known() {
			continue
		}
		t.Columns = document.Columns("method", ">pairs", ">noise of a pair", ">settles in "+phrase.Roughly(r.Goal.Budget))
		cells := []string{methodName(n.Method), strconv.Itoa(n.Pairs), "±" + size(n.Spread), size(n.Smallest)}
		for _, f := range n.Forecasts {
			t.Columns = append(t.Columns, document.Column{Name: fmt.Sprintf("%.0f%% needs", 100*f.Change), Numeric: true})
			cells = append(cells, document.Seconds(f.Seconds))
		}
		t.AddLine(cells...)
	}
	return t
}

func methodName(m result.Method) string {
	if m == result.Shared {
		return "shared core"
	}
	return string(m)
}

func size(fraction float64) string {
	if fraction < 0.095 {
		return fmt.Sprintf("%.1f%%", 100*fraction)
	}
	return fmt.Sprintf("%.0f%%", 100*fraction)
}

// summary returns the conclusion, a sentence at a time.
func summary(r *Report) []string {
	count := make(map[Status]int)
	for _, c := range r.Checks {
		count[c.Status]++
	}
	sentences := []string{fmt.Sprintf("%s, %d unknown, %d fine.", phrase.Count(count[Warning], "warning"), count[Unknown], count[Fine])}
	kind, forecast := "any benchmark", false
	for _, n := range r.Noise {
		switch {
		case n.Abandoned != "":
			sentences = append(sentences, fmt.Sprintf("The probe fell back from a shared core to turns (%s), as benchmarks may here.",
				n.Abandoned))
		case !n.Known():
			sentences = append(sentences, fmt.Sprintf("The noise is unknown for %s, with only %s; allow more -time.",
				methodName(n.Method), phrase.Count(n.Pairs, "pair")))
		default:
			if n.Method == result.Shared {
				kind = "a benchmark that is one busy thread"
			}
			sentences = append(sentences, fmt.Sprintf("In %s, tare ab can settle a change of about %s in %s.",
				phrase.Roughly(r.Goal.Budget), size(n.Smallest), kind))
			kind, forecast = "one that blocks or runs in parallel", true
		}
	}
	if forecast {
		sentences = append(sentences, "That is the best case: code layout, the collector, building and each further benchmark add to it.")
	}
	return sentences
}

// json returns the report for programs.
func (r *Report) json() any {
	// What the pairs are too few to show is null.
	type noise struct {
		Noise
		Spread   *float64 `json:"spread"`
		Smallest *float64 `json:"smallest"`
	}
	noises := []noise{}
	for _, n := range r.Noise {
		if n.Known() {
			noises = append(noises, noise{n, &n.Spread, &n.Smallest})
		} else {
			n.Forecasts = []Forecast{}
			noises = append(noises, noise{Noise: n})
		}
	}
	return struct {
		Schema  int            `json:"schema"`
		Machine result.Machine `json:"machine"`
		Checks  []Check        `json:"checks"`
		Budget  float64        `json:"budget"`
		Noise   []noise        `json:"noise"`
	}{1, r.Machine, r.Checks, r.Goal.Budget.Seconds(), noises}
}
