package tracereport

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/analysis/tracesum"
	"github.com/tare/tare/internal/report/document"
)

//go:embed timeline.css
var timelineCSS string

const (
	laneHeight = 40   // in the units of a lane's picture, so heights are rounded to 2.5%
	mostCells  = 8192 // in all lanes together; more processors get longer steps
)

// A layer is one activity's band in a lane.
type layer struct {
	activity    tracesum.Activity
	class, name string
}

// layers returns the bands from the bottom up.
func layers() []layer {
	return []layer{
		{tracesum.Program, "program", "program"},
		{tracesum.Syscall, "syscall", "system calls"},
		{tracesum.Collector, "collector", "collector"},
		{tracesum.Runtime, "runtime", "runtime and tracer"},
		{tracesum.IdleMark, "idlemark", "collector, when otherwise idle"},
	}
}

// timeline draws a lane for each processor, filled at each moment as far as it was
// busy, and one for the goroutines that were waiting their turn. It holds no text
// from the trace.
func timeline(s *tracesum.Summary) document.Figure {
	t := s.Timeline
	stride := 1 + len(t.Ready)*len(t.Procs)/(mostCells+1)
	step := t.Step * time.Duration(stride)
	width := float64(s.Duration) / float64(step)
	// length returns how much of the i'th step the trace covers.
	length := func(i int) float64 { return float64(min(step, s.Duration-time.Duration(i)*step)) }

	var b strings.Builder
	class := "timeline"
	if len(t.Procs) > 8 {
		class += " dense"
	}
	fmt.Fprintf(&b, `<div class="%s"><div class="key">`, class)
	for _, l := range layers() {
		fmt.Fprintf(&b, `<span><svg viewBox="0 0 1 1" aria-hidden="true"><path class="%s" d="M0 0h1v1H0z"/></svg>%s</span>`,
			l.class, l.name)
	}
	b.WriteString(`</div>`)
	open := func(label, class, description string) {
		fmt.Fprintf(&b, `<span>%s</span><svg class="%s" role="img" viewBox="0 0 %.3f %d" preserveAspectRatio="none"><title>%s</title>`,
			label, class, width, laneHeight, description)
	}

	for id, lane := range t.Procs {
		tops := make([]float64, (len(lane)+stride-1)/stride)
		var paths []string
		var busy time.Duration
		for _, l := range layers() {
			below := slices.Clone(tops)
			for i, slice := range lane {
				tops[i/stride] += float64(slice[l.activity]) / length(i/stride)
				if l.activity != tracesum.IdleMark {
					busy += slice[l.activity]
				}
			}
			if shape := outline(tops); shape != outline(below) {
				paths = append(paths, fmt.Sprintf(`<path class="%s" d="%s"/>`, l.class, shape))
			}
		}
		// Each band is drawn down to the floor, and the lower ones over it.
		slices.Reverse(paths)
		used := percent(float64(busy) / float64(s.Duration))
		open(fmt.Sprint("P", id), "lane", fmt.Sprintf("Processor %d was busy for %s of the trace", id, used))
		fmt.Fprintf(&b, `%s</svg><span>%s</span>`, strings.Join(paths, ""), used)
	}

	queue := make([]float64, (len(t.Ready)+stride-1)/stride)
	for i, d := range t.Ready {
		queue[i/stride] += float64(d) / length(i/stride)
	}
	top := max(math.Ceil(slices.Max(queue)), 1)
	for i := range queue {
		queue[i] /= top
	}
	open("ready", "queue", "Goroutines waiting for a processor")
	fmt.Fprintf(&b, `<path class="ready" d="%s"/></svg><span>0–%.0f</span><div class="ticks">`, outline(queue), top)
	for quarter := range time.Duration(5) {
		fmt.Fprintf(&b, `<span>%s</span>`, seconds(s.Duration*quarter/4))
	}
	b.WriteString(`</div></div>`)

	return document.Figure{
		Caption: fmt.Sprintf("What each processor did, in steps of %s. The last lane counts the goroutines that were ready to run but had no processor.", seconds(step)),
		Markup:  template.HTML(b.String()),
		Style:   template.CSS(timelineCSS),
	}
}

// outline returns the path of the area under a staircase of heights from 0 to 1.
func outline(heights []float64) string {
	path := fmt.Appendf(nil, "M0 %d", laneHeight)
	previous := laneHeight
	for x, h := range heights {
		if y := laneHeight - int(math.Round(min(h, 1)*laneHeight)); y != previous {
			path, previous = fmt.Appendf(path, "H%dV%d", x, y), y
		}
	}
	return string(fmt.Appendf(path, "H%dV%dz", len(heights), laneHeight))
}
