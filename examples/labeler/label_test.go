package main

import (
	"bytes"
	"hash/crc32"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestVariantsAgree(t *testing.T) {
	object := append(integers(50_000), "-7\n12"...)
	want := label{Sum: 50_000*50_001/2 + 5, Checksum: crc32.ChecksumIEEE(object), size: len(object)}
	for name, variant := range map[string]labeler{"whole": labelWhole, "stream": labelStream} {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader} {
			if got, err := variant(wrap(bytes.NewReader(object))); got != want || err != nil {
				t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
			}
		}
		if _, err := variant(strings.NewReader("1\ntwo\n")); err == nil {
			t.Errorf("%s summed a word", name)
		}
		if _, err := variant(iotest.TimeoutReader(bytes.NewReader(object))); err == nil {
			t.Errorf("%s labelled a part of an object", name)
		}
	}
}
