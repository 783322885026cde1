package http1

import "testing"

func BenchmarkParseHead(b *testing.B) {
	head := []byte("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nDate: Mon, 02 Jan 2006 15:04:05 GMT\r\nContent-Length: 42\r\n\r\n")
	for b.Loop() {
		if _, size := parseHead(head); size != len(head) {
			b.Fatalf("the head took %d bytes", size)
		}
	}
}
