package load

import (
	"bufio"
	"io"
	"strconv"
	"time"

	"github.com/tare/tare/internal/httpload"
)

// A csvWriter writes hey's columns as requests end, and holds none of them back.
type csvWriter struct{ w *bufio.Writer }

// newCSV starts with the heading.
func newCSV(w io.Writer) csvWriter {
	c := csvWriter{bufio.NewWriterSize(w, 64<<10)}
	c.w.WriteString("response-time,DNS+dialup,DNS,Request-write,Response-delay,Response-read,status-code,offset\n")
	return c
}

// Add writes a row, if the request had a whole reply.
func (c csvWriter) Add(x httpload.Exchange) {
	if x.Status == 0 {
		return
	}
	seconds := func(row []byte, d time.Duration) []byte { return strconv.AppendFloat(row, d.Seconds(), 'f', 6, 64) }
	row := seconds(c.w.AvailableBuffer(), x.Wait+x.Service)
	for _, d := range x.Stages {
		row = seconds(append(row, ','), d)
	}
	row = strconv.AppendInt(append(row, ','), int64(x.Status), 10)
	row = seconds(append(row, ','), x.Start-x.Wait)
	c.w.Write(append(row, '\n'))
}

// Flush ends the output, and returns the first error in writing any of it.
func (c csvWriter) Flush() error { return c.w.Flush() }
