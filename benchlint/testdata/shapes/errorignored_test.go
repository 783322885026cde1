package shapes

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/fnv"
	"hash/maphash"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/shapes/lib"
)

func BenchmarkUncheckedWrongBlank(b *testing.B) {
	for b.Loop() {
		_ = Validate(text) // want error-ignored
	}
}

func BenchmarkUncheckedWrongStored(b *testing.B) {
	var err error
	for range b.N {
		sink, err = Parse(text) // want error-ignored
	}
	_ = err
}

func BenchmarkUncheckedWrongStoredInSink(b *testing.B) {
	for range b.N {
		sink, sinkErr = Parse(text) // want error-ignored
	}
}

func BenchmarkUncheckedWrongStoredInField(b *testing.B) {
	var last struct{ err error }
	for range b.N {
		last.err = Validate(text) // want error-ignored
	}
}

func BenchmarkUncheckedWrongOnlySetUpChecked(b *testing.B) {
	n, err := strconv.Atoi("8")
	must(b, err)
	for range b.N {
		_, err = time.ParseDuration(text[:n]) // want error-ignored
	}
}

func BenchmarkUncheckedWrongOverwritten(b *testing.B) {
	for b.Loop() {
		n, err := Parse(text) // want error-ignored
		err = Validate(text[n:])
		must(b, err)
	}
}

func BenchmarkUncheckedWrongKeptAlive(b *testing.B) {
	for range b.N {
		n, err := Parse(text) // want error-ignored
		runtime.KeepAlive(n)
		runtime.KeepAlive(err)
	}
}

func BenchmarkUncheckedWrongInClosure(b *testing.B) {
	measure(b, func() { sink, _ = Parse(text) }) // want error-ignored
}

func BenchmarkUncheckedWrongHelperDropsIt(b *testing.B) {
	dropping(b, func() error { return Validate(text) }) // want error-ignored
}

func BenchmarkUncheckedWrongThroughTable(b *testing.B) {
	for name, parse := range map[string]func(string) (int, error){"own": Parse} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				parse(text) // want error-ignored
			}
		})
	}
}

func BenchmarkUncheckedWrongEncoder(b *testing.B) {
	for b.Loop() {
		json.NewEncoder(io.Discard).Encode(texts) // want error-ignored
	}
}

func BenchmarkUncheckedWrongFileWriter(b *testing.B) {
	f, err := os.CreateTemp(b.TempDir(), "")
	must(b, err)
	for b.Loop() {
		f.WriteString(text) // want error-ignored
	}
}

func BenchmarkUncheckedWrongParallel(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			_, _ = Parse(text) // want error-ignored
		}
	})
}

func BenchmarkUncheckedWrongOnlyMentioned(b *testing.B) {
	for range b.N {
		n, err := Parse(text) // want error-ignored
		_ = err
		sink += n
	}
}

func BenchmarkUncheckedWrongSumOfResults(b *testing.B) {
	total := 0
	for range b.N {
		n, _ := Parse(text) // want error-ignored
		total += n
	}
	b.ReportMetric(float64(total), "total")
}

func BenchmarkUncheckedWrongSecondOfTwo(b *testing.B) {
	for b.Loop() {
		data, err := json.Marshal(texts)
		must(b, err)
		json.Unmarshal(data, new([]string)) // want error-ignored
	}
}

func BenchmarkUncheckedWrongReadsFull(b *testing.B) {
	r, out := strings.NewReader(text), make([]byte, 64)
	for b.Loop() {
		r.Reset(text)
		io.ReadFull(r, out) // want error-ignored
	}
}

func BenchmarkUncheckedWrongBinaryWrite(b *testing.B) {
	var buffer bytes.Buffer
	for b.Loop() {
		buffer.Reset()
		binary.Write(&buffer, binary.BigEndian, sink) // want error-ignored
	}
}

func BenchmarkUncheckedRightWriters(b *testing.B) {
	var buffer bytes.Buffer
	var builder strings.Builder
	var w io.Writer = &buffer
	h := fnv.New64a()
	for b.Loop() {
		buffer.Reset()
		builder.Reset()
		buffer.WriteByte('a')
		builder.WriteString(text)
		fmt.Fprintf(&builder, "%d", sink)
		io.WriteString(h, text)
		w.Write(nil)
		h.Write(buffer.Bytes())
		io.Discard.Write(nil)
	}
}

func BenchmarkUncheckedRightWriterAsParameter(b *testing.B) {
	func(h hash.Hash) { measure(b, func() { h.Write(nil) }) }(sha256.New())
}

func BenchmarkUncheckedRightHelper(b *testing.B) {
	for b.Loop() {
		must(b, Validate(text))
	}
}

func BenchmarkUncheckedRightGenericHelper(b *testing.B) {
	for b.Loop() {
		checked(Parse(text))
	}
}

func BenchmarkUncheckedRightUnseen(b *testing.B) {
	for b.Loop() {
		lib.Check(b, Validate(text))
	}
}

func BenchmarkUncheckedRightAssertsRefusal(b *testing.B) {
	for b.Loop() {
		if _, err := Parse(text); !errors.Is(err, strconv.ErrSyntax) {
			b.Fatal(err)
		}
	}
}

func BenchmarkUncheckedRightCheckedAfter(b *testing.B) {
	var err error
	for b.Loop() {
		_, err = Parse(text)
	}
	must(b, err)
}

func BenchmarkUncheckedRightCheckedBefore(b *testing.B) {
	_, err := Parse(text)
	must(b, err)
	for b.Loop() {
		Parse(text)
	}
}

func BenchmarkUncheckedRightResultChecked(b *testing.B) {
	for b.Loop() {
		if n, _ := Parse("12"); n != 12 {
			b.Fatal(n)
		}
	}
}

func BenchmarkUncheckedRightReturned(b *testing.B) {
	must(b, func() error {
		for range b.N {
			if err := Validate(text); err != nil {
				return err
			}
		}
		return nil
	}())
}

func BenchmarkUncheckedRightAlwaysNil(b *testing.B) {
	t := NewTable(0)
	for b.Loop() {
		t.Touch(1)
		lib.Note(text)
	}
}

func BenchmarkUncheckedRightRewinding(b *testing.B) {
	r := strings.NewReader(text)
	for b.Loop() {
		r.Seek(0, io.SeekStart)
		Lines(r)
	}
}

func BenchmarkUncheckedRightUntimed(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		n, _ := Parse("12")
		b.StartTimer()
		Sieve(n)
	}
}

func BenchmarkUncheckedRightSticky(b *testing.B) {
	for b.Loop() {
		w := gzip.NewWriter(io.Discard)
		w.Write([]byte(text))
		must(b, w.Close())
	}
}

func BenchmarkUncheckedRightTableExpectsSome(b *testing.B) {
	for _, row := range []struct {
		in  string
		err error
	}{{"1", nil}, {"x", strconv.ErrSyntax}} {
		b.Run(row.in, func(b *testing.B) {
			for b.Loop() {
				Parse(row.in)
			}
		})
	}
}

func BenchmarkUncheckedRightCounted(b *testing.B) {
	failures := 0
	for b.Loop() {
		if _, err := Parse(text); err != nil {
			failures++
		}
	}
	b.ReportMetric(float64(failures), "failures")
}

func BenchmarkUncheckedRightCollected(b *testing.B) {
	var all error
	for b.Loop() {
		all = errors.Join(all, Validate(text))
	}
	must(b, all)
}

func BenchmarkUncheckedRightSwitched(b *testing.B) {
	for b.Loop() {
		switch _, err := Parse(text); err.(type) {
		case nil:
		default:
			b.Fatal(err)
		}
	}
}

func BenchmarkUncheckedRightMapHash(b *testing.B) {
	var h maphash.Hash
	for b.Loop() {
		h.WriteString(text)
		h.WriteByte(0)
	}
}

func BenchmarkUncheckedRightVisitorReturnsNil(b *testing.B) {
	visit := func(f func(string) error) error { return f(text) }
	for b.Loop() {
		visit(func(string) error { return nil })
	}
}

func dropping(b *testing.B, f func() error) {
	for b.Loop() {
		f()
	}
}

func checked[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
