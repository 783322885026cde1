package browsertest

import (
	"fmt"
	"math"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestReport(t *testing.T) {
	l := newLab(t)
	t.Run("sort and filter", l.sortAndFilter)
	t.Run("keyboard", l.keyboard)
	t.Run("themes and widths", l.themesAndWidths)
	t.Run("2000 rows", l.manyRows)
	t.Run("one side", l.oneSide)
	t.Run("many sides and samples", l.manySides)
}

func (l *lab) sortAndFilter(t *testing.T) {
	b := l.open(t, everyVerdict())
	b.want("names().length", "19")
	b.want("texts('.groups button')", "1 failed,3 worse,3 better,1 unsure,1 added,10 same")
	b.want("all('tbody:not(.totals) .scale .mark').length", "17")
	original := b.eval("names()")

	// Values sort across prefixes and packages, and empty cells come last.
	b.press("base")
	b.want("names().slice(0, 2)", "Put,Decode/large")
	b.press("base")
	b.want("[...names().slice(0, 2), ...names().slice(-2)]", "Escape,Encode/small,Compact,Stream")
	b.press("base")
	b.want("names()", original)
	b.press("verdict")
	b.want("names().slice(0, 2)", "Compact,Get")
	b.press("change")
	b.want("[names()[0], names()[16], all('.row').at(-1).cells[0].textContent]", "Get,Encode/large,geomean")

	b.search("CODEC large")
	b.want("names()", "Decode/large,Decode/large,Encode/large")
	b.press("3 better")
	b.want("[names(), texts('[role=status]')]", "Encode/large,Showing 1 of 19 rows.")
}

func (l *lab) keyboard(t *testing.T) {
	b := l.open(t, everyVerdict())
	b.want("document.querySelectorAll('.detail').length", "0")
	b.press("Encode/small")
	b.await("all('.detail svg').length > 0")
	b.want("texts('.detail .title')", "Distribution,Samples in time order")
	b.do(chromedp.KeyEvent(kb.ArrowLeft), chromedp.KeyEvent(kb.ArrowDown))
	b.want("[all('.detail').length, document.activeElement.textContent]", "0,Encode/large")

	b.press("Get")
	b.await("texts('.detail .title').includes('Single operations')")
	b.want("texts('main > .picture text').filter((t) => /^(p99.*|base|head)$/.test(t))", "base,head,p99,p99.9,p99.99")

	b.press(hostile)
	b.await("all('.detail svg').length == 5")
	b.want("[window.hacked, document.images.length]", ",0")
}

func (l *lab) themesAndWidths(t *testing.T) {
	b := l.open(t, everyVerdict())
	b.press("Decode/large")
	b.await("all('.detail svg').length > 0")
	const dark = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128"
	b.want(dark, "false")
	b.shoot("light")
	b.prefer("dark")
	b.want(dark, "true")
	b.shoot("dark")
	b.press("Dark")
	b.want(dark, "false")

	b.do(chromedp.EmulateViewport(390, 800))
	b.await("document.documentElement.scrollWidth <= innerWidth")
	b.want("all('.row > :last-child').every((cell) => cell.getBoundingClientRect().right <= innerWidth)", "true")
	b.shoot("narrow")
}

func (l *lab) manyRows(t *testing.T) {
	m := newMaker(8)
	var all []object
	for i := range 2000 {
		m.pkg = fmt.Sprint("example.com/shop/p", i/100)
		all = append(all, m.timed(fmt.Sprintf("Case/%dx", i), 0.003, 1e-6, 1e-6*math.Exp(0.01*math.Pow(m.NormFloat64(), 3))))
	}
	all[1999] = m.timed("Last", 0.003, 1e-6, 3e-6)
	b := l.open(t, run("2,000 rows", []string{"old", "new"}, all...))
	b.logWork(fmt.Sprintf("load %d bytes", b.size))
	if b.size > 4<<20 {
		t.Errorf("the page has %d bytes", b.size)
	}
	b.want("[names().length, all('.row.bad').length, names().includes('Last')]", "200,200,false")
	b.want("all('.picture .target').length > 1000", "true")
	b.press("change")
	b.logWork("sort")
	b.want("names()[0]", "Last")
	b.press("Last")
	b.await("all('.detail svg').length == 2")
	b.logWork("open a row")
	b.want("/sec.op 1.0..µs → [23]....µs, worse/.test(texts('.detail p'))", "true")
	b.search("/199")
	b.logWork("filter")
	b.want("names().length", "10")
	b.shoot("many-rows")
	b.search("")
	b.logWork("clear the filter")
	b.press("Show all")
	b.logWork("show all")
	b.want("names().length", "2000")
}

func (l *lab) oneSide(t *testing.T) {
	m := newMaker(12)
	b := l.open(t, run("main (1a2b3c4)", []string{"main"},
		m.timed("Sort/n=10", 0.02, 2e-7), m.timed("Sort/n=100", 0.02, 4e-6), m.timed("Sort/n=1000", 0.02, 6e-5), m.timed("Sort/n=10000", 0.02, 8e-4)))
	b.press("Sort/n=100")
	b.await("all('.detail svg').length == 2")
	b.want("texts('.detail p')", "12 samples.")
	b.shoot("one-side")
}

func (l *lab) manySides(t *testing.T) {
	m := newMaker(3000)
	long := m.timed("Lookup", 0.04, 50e-9, 44e-9, 61e-9)
	long["method"] = "unpaired"
	for _, round := range long["rounds"].([]object)[2000:] {
		round["samples"].([]object)[2] = nil
	}
	b := l.open(t, run("three builds", []string{"map", "swiss", "map"}, long))
	b.want("texts('.detail p')[0]", "3000 samples of map, 3000 of swiss, 2000 of map 3, unpaired.")
	b.want("all('.detail svg').length", "2")
	b.shoot("many-sides")
}
