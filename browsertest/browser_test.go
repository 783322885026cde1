package browsertest

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
)

var shots = flag.String("shots", "", "write screenshots into `folder`")

// patience is far longer than anything takes. No test measures time.
const patience = 3 * time.Minute

// A lab is a tare and a browser.
type lab struct {
	tare    string
	browser context.Context
}

func newLab(t *testing.T) *lab {
	var chromium string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			chromium = path
		}
	}
	if chromium == "" && os.Getenv("TARE_TEST_ALL") != "" {
		t.Fatal("chromium is not installed")
	} else if chromium == "" {
		t.Skip("needs chromium")
	}
	l := &lab{tare: filepath.Join(t.TempDir(), "tare.exe")}
	if out, err := exec.Command("go", "-C", "..", "build", "-o", l.tare, "./cmd/tare").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	allocator, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.StartTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	t.Cleanup(cancel)
	l.browser, cancel = chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	check(t, chromedp.Do(l.browser))
	return l
}

// A tab shows one report.
type tab struct {
	*testing.T
	ctx  context.Context
	size int64 // of the page, in bytes

	worked float64 // seconds, when last logged
}

// open shows the report on a run. The test fails if the page ever throws, or
// breaks its policy of loading nothing.
func (l *lab) open(t *testing.T, run object) *tab {
	page := filepath.Join(t.TempDir(), "report.html")
	if out, err := exec.Command(l.tare, "report", save(t, run), "-format", "html", "-o", page).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	info, err := os.Stat(page)
	check(t, err)
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(page)}).String()

	ctx, closeTab := chromedp.NewContext(l.browser)
	ctx, cancel := context.WithTimeout(ctx, patience)
	b := &tab{T: t, ctx: ctx, size: info.Size()}
	console := chromedp.Console(ctx)
	t.Cleanup(func() {
		defer cancel()
		defer closeTab()
		b.eval("console.log('the end')")
		for message, err := range console {
			check(t, err)
			if message.Text == "the end" {
				break
			}
			t.Error(message)
		}
	})
	_, err = chromedp.Call(ctx, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"})
	check(t, err)
	b.prefer("light")
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(address))
	return b
}

func (b *tab) prefer(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	check(b.T, err)
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	check(b.T, chromedp.Do(b.ctx, actions...))
}

// prelude defines what the tests' expressions use.
const prelude = `const all = (s) => [...document.querySelectorAll(s)].filter((e) => e.checkVisibility());
const texts = (s) => all(s).map((e) => e.textContent);
const names = () => texts("tbody:not(.totals) > .row > :first-child");
const named = (s, text) => all(s).find((e) => e.textContent === text);`

// eval returns the value of a JavaScript expression, as a string.
func (b *tab) eval(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("{%s; String(%s)}", prelude, expression)))
	check(b.T, err)
	return value
}

func (b *tab) want(expression, want string) {
	b.Helper()
	if got := b.eval(expression); got != want {
		b.Errorf("%s is %s, want %s", expression, got, want)
	}
}

// await waits for an expression to be true.
func (b *tab) await(expression string) {
	b.Helper()
	for b.eval(expression) != "true" {
		time.Sleep(10 * time.Millisecond)
	}
}

// press focuses the button that has the text, and presses Enter.
func (b *tab) press(text string) {
	b.Helper()
	b.eval(fmt.Sprintf("named('button', %q).focus()", text))
	b.do(chromedp.KeyEvent("\r"))
}

// search replaces the text of the filter. Chromedp types the slash that leads
// there even though the page has consumed it.
func (b *tab) search(text string) {
	b.Helper()
	b.eval("document.activeElement.blur()")
	b.do(chromedp.KeyEvent("/\b" + text))
}

// logWork logs how much CPU time the page has used since the last call, once it
// has been drawn.
func (b *tab) logWork(what string) {
	b.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))", chromedp.EvalAwaitPromise))
	check(b.T, err)
	got, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	check(b.T, err)
	for _, metric := range got.Metrics {
		if metric.Name == "TaskDuration" {
			b.Logf("%s: %.0f ms of CPU time", what, 1000*(metric.Value-b.worked))
			b.worked = metric.Value
		}
	}
}

// shoot takes a screenshot, if those are wanted.
func (b *tab) shoot(name string) {
	if *shots != "" {
		png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		check(b.T, err)
		check(b.T, os.WriteFile(filepath.Join(*shots, name+".png"), png, 0o644))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
