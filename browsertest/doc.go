// Package browsertest drives tare's HTML reports in Chromium. It is a module of
// its own, so that tare does not depend on chromedp.
//
// To see the pages as well, run go test -shots DIR.
package browsertest
