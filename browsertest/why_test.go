package browsertest

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/pprof/profile"
)

// cpuProfile saves a profile with some samples for each stack, which is written
// from the outermost function inwards.
func cpuProfile(t *testing.T, samples map[string]int64) string {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}}}
	for stack, count := range samples {
		s := &profile.Sample{Value: []int64{count, count * 1e7}}
		for _, name := range slices.Backward(strings.Fields(stack)) {
			id := uint64(len(p.Function) + 1)
			p.Function = append(p.Function, &profile.Function{ID: id, Name: "main." + name, Filename: "main.go"})
			p.Location = append(p.Location, &profile.Location{ID: id, Line: []profile.Line{{Function: p.Function[id-1], Line: 1}}})
			s.Location = append(s.Location, p.Location[id-1])
		}
		p.Sample = append(p.Sample, s)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "cpu.pprof"))
	check(t, err)
	defer file.Close()
	check(t, p.Write(file))
	return file.Name()
}

func TestFlameGraph(t *testing.T) {
	l := newLab(t)
	const hostile = `"><b>x`
	base := cpuProfile(t, map[string]int64{"main parse scan": 200, "main render " + hostile: 200, "main audit": 100})
	head := cpuProfile(t, map[string]int64{"main parse scan": 600, "main render " + hostile: 200})
	page := filepath.Join(t.TempDir(), "why.html")
	if out, err := exec.Command(l.tare, "why", base, head, "-ops", "1000,1000", "-format", "html", "-o", page).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	ctx, closeTab := chromedp.NewContext(l.browser)
	defer closeTab()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	b := &tab{T: t, ctx: ctx}
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(page)}).String()))

	const boxes = "all('.flame-boxes button').map((e) => e.textContent + ' ' + e.style.width)"
	b.want(boxes, "all 100%,main.main 100%,main.parse 75%,main.scan 75%,main.render 25%,main."+hostile+" 25%")
	b.want("texts('.flame-boxes .more')", "all,main.main,main.parse,main.scan")

	b.press("main.parse")
	b.want(boxes, "all 100%,main.main 100%,main.parse 100%,main.scan 100%")
	b.want("texts('.flame-detail')", "main.parse\n2ms → 6ms: 4ms more")
	b.press("Reset zoom")

	// What head lacks has a width only in base.
	b.press("Base")
	b.want("texts('.flame-boxes .less')", "main.audit")
	b.eval("all('.flame input')[0].focus()")
	b.do(chromedp.KeyEvent("SCAN"))
	b.want("[texts('.flame-boxes .found'), texts('.flame-found')]", "main.scan,40.0% matches")
	b.shoot("flame")
}
