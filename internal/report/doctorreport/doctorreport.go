// Package doctorreport arranges what tare doctor found, for people and as JSON.
package doctorreport

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tare/tare/internal/command/doctor"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

// Document returns the report for people.
func Document(r *doctor.Report) *document.Document {
	m := r.Machine
	machine := m.OS + "/" + m.Arch
	if m.CPU != "" {
		machine += ", " + m.CPU
	}
	machine += ", " + phrase.Count(m.Cores, "core")
	d := &document.Document{Title: "How far this machine can be trusted", Facts: []string{machine}}
	d.Add(checks(r.Checks))
	if slices.ContainsFunc(r.Noise, doctor.Noise.Known) {
		d.Add(noise(r))
	}
	for _, sentence := range summary(r) {
		d.Add(document.Paragraph(sentence))
	}
	return d
}

func checks(checks []doctor.Check) *document.Table {
	tones := map[doctor.Status]document.Tone{doctor.Fine: document.Good, doctor.Warning: document.Bad, doctor.Unknown: document.Doubtful}
	t := &document.Table{Columns: []document.Column{{Name: "check"}, {Name: "finding"}, {Name: "status"}}}
	var section document.Section
	for _, c := range checks {
		line := document.Line{Cells: []string{c.Name, c.Finding, string(c.Status)}, Tone: tones[c.Status]}
		if c.Remedy != "" {
			line.Footnotes = []int{t.Cite(document.NewNote(c.Remedy, ""))}
		}
		section.Lines = append(section.Lines, line)
	}
	t.Sections = []document.Section{section}
	return t
}

func noise(r *doctor.Report) *document.Table {
	t := new(document.Table)
	var section document.Section
	for _, n := range r.Noise {
		if !n.Known() {
			continue
		}
		t.Columns = []document.Column{
			{Name: "method"}, {Name: "pairs", Numeric: true}, {Name: "noise of a pair", Numeric: true},
			{Name: "settles in " + phrase.Roughly(r.Goal.Budget), Numeric: true},
		}
		cells := []string{methodName(n.Method), strconv.Itoa(n.Pairs), "±" + size(n.Spread), size(n.Smallest)}
		for _, f := range n.Forecasts {
			t.Columns = append(t.Columns, document.Column{Name: fmt.Sprintf("%.0f%% needs", 100*f.Change), Numeric: true})
			cells = append(cells, document.Seconds(f.Seconds))
		}
		section.Lines = append(section.Lines, document.Line{Cells: cells})
	}
	t.Sections = []document.Section{section}
	return t
}

func methodName(m result.Method) string {
	if m == result.Shared {
		return "shared core"
	}
	return "turns"
}

func size(fraction float64) string {
	if fraction < 0.095 {
		return fmt.Sprintf("%.1f%%", 100*fraction)
	}
	return fmt.Sprintf("%.0f%%", 100*fraction)
}

// summary returns the conclusion, a sentence at a time.
func summary(r *doctor.Report) []string {
	count := make(map[doctor.Status]int)
	for _, c := range r.Checks {
		count[c.Status]++
	}
	sentences := []string{fmt.Sprintf("%s, %d unknown, %d fine.", phrase.Count(count[doctor.Warning], "warning"), count[doctor.Unknown], count[doctor.Fine])}
	kind, forecast := "any benchmark", false
	for _, n := range r.Noise {
		switch {
		case n.Abandoned != "":
			sentences = append(sentences, fmt.Sprintf("The probe fell back from a shared core to turns (%s), as benchmarks may here.", n.Abandoned))
		case !n.Known():
			sentences = append(sentences, fmt.Sprintf("The noise is unknown for %s, with only %s; allow more -time.", methodName(n.Method), phrase.Count(n.Pairs, "pair")))
		default:
			if n.Method == result.Shared {
				kind = "a benchmark that is one busy thread"
			}
			sentences = append(sentences, fmt.Sprintf("In %s, tare ab can settle a change of about %s in %s.", phrase.Roughly(r.Goal.Budget), size(n.Smallest), kind))
			kind, forecast = "one that blocks or runs in parallel", true
		}
	}
	if forecast {
		sentences = append(sentences, "That is the best case: code layout, the collector, building and each further benchmark add to it.")
	}
	return sentences
}

// JSON returns the report for programs.
func JSON(r *doctor.Report) any {
	type check struct {
		Name    string        `json:"name"`
		Status  doctor.Status `json:"status"`
		Finding string        `json:"message"`
		Remedy  string        `json:"remedy,omitempty"`
	}
	type forecast struct {
		Change  float64 `json:"change"`
		Seconds float64 `json:"seconds"`
	}
	type noise struct {
		Method    result.Method `json:"method"`
		Pairs     int           `json:"pairs"`
		Abandoned string        `json:"abandoned,omitempty"`
		Spread    *float64      `json:"spread"`
		Smallest  *float64      `json:"smallest"`
		Forecasts []forecast    `json:"forecasts"`
	}
	report := struct {
		Schema  int            `json:"schema"`
		Machine result.Machine `json:"machine"`
		Checks  []check        `json:"checks"`
		Budget  float64        `json:"budget"`
		Noise   []noise        `json:"noise"`
	}{Schema: 1, Machine: r.Machine, Budget: r.Goal.Budget.Seconds(), Noise: []noise{}}
	for _, c := range r.Checks {
		report.Checks = append(report.Checks, check(c))
	}
	for _, n := range r.Noise {
		out := noise{Method: n.Method, Pairs: n.Pairs, Abandoned: n.Abandoned, Forecasts: []forecast{}}
		if n.Known() {
			out.Spread, out.Smallest = &n.Spread, &n.Smallest
		}
		for _, f := range n.Forecasts {
			out.Forecasts = append(out.Forecasts, forecast(f))
		}
		report.Noise = append(report.Noise, out)
	}
	return report
}
