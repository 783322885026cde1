module github.com/tare/tare/browsertest

go 1.26.0

require (
	github.com/chromedp/cdproto v0.162.1
	github.com/chromedp/chromedp v0.24.8
)

require github.com/go-json-experiment/json v0.0.0-20260213210345-44df1a37e875 // indirect
