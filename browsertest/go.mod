module github.com/tare/tare/browsertest

go 1.26.0

require (
	github.com/chromedp/cdproto v0.162.1
	github.com/chromedp/chromedp v0.24.8
	github.com/google/pprof v0.0.0-20261207092506-5fc685c84086
)

require github.com/go-json-experiment/json v0.0.0-20260213210345-44df1a37e875 // indirect
