module github.com/tare/tare/peers

go 1.26.0

require github.com/tare/tare v0.0.0

require (
	github.com/HdrHistogram/hdrhistogram-go v1.4.0
	github.com/loov/hrtime v1.0.3
	pgregory.net/rapid v1.3.0
)

require golang.org/x/sys v0.51.0 // indirect

replace github.com/tare/tare => ../
