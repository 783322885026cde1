package odd

import (
	"os"
	"syscall"
	"testing"
	"time"
)

// BenchmarkCallsRead reads a file, and makes the runtime wake its poller.
func BenchmarkCallsRead(b *testing.B) {
	if _, err := os.ReadFile(os.Getenv("ODD_FILE")); err != nil {
		b.Fatal(err)
	}
	for range b.N {
		distant := time.AfterFunc(time.Hour, func() {})
		for start := time.Now(); time.Since(start) < time.Millisecond; {
		}
		time.Sleep(time.Microsecond)
		distant.Stop()
	}
}

// BenchmarkCallsWrite writes a file behind the back of package os.
func BenchmarkCallsWrite(b *testing.B) {
	fd, err := syscall.Open(os.Getenv("ODD_FILE"), syscall.O_WRONLY, 0)
	if err != nil {
		b.Fatal(err)
	}
	defer syscall.Close(fd)
	syscall.Write(fd, []byte("new"))
}
