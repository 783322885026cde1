package benchtext

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"

	"github.com/tare/tare/internal/text/decode"
	"github.com/tare/tare/internal/text/limit"
)

var savedRunStart = regexp.MustCompile(`^\s*\{\s*"version":\s*\d+,\s*"tare":`)

// readLines unpacks and decodes r, and calls take for each line. It refuses what is known not to be text.
func readLines(r io.Reader, take func(number int, line []byte) error) error {
	in, err := limit.Results.Unpack(r)
	if err != nil {
		return err
	}
	const longestMagic = 64
	start, _ := in.Peek(longestMagic) // an error will come again
	has := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	switch {
	case has("PK\x03\x04"):
		return errors.New("it is a zip file or a spreadsheet; unpack it, or save it as CSV")
	case has("\x28\xb5\x2f\xfd"), has("\xfd7zXZ"), has("BZh9"):
		return errors.New("it is compressed, and not with gzip; unpack it first")
	case savedRunStart.Match(start):
		return ErrSavedRun
	}
	return decode.Lines(in, func(number int, line []byte) error {
		if err := limit.Check(number, limit.Values, "lines"); err != nil {
			return err
		}
		return take(number, line)
	})
}

// survey refuses a file that is beyond a limit of size or lines, in a small part of the time
// that reading it up to there would take. It passes over a pipe, and a file that is short.
func survey(r io.Reader) error {
	const short = 32 << 20 // bytes that are soon read in earnest
	file, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	start := make([]byte, len(limit.GzipMagic))
	file.ReadAt(start, 0) // an error will come again
	if info.Size() <= short && string(start) != limit.GzipMagic {
		return nil
	}
	if err := limit.Results.Check(info.Size()); err != nil {
		return err
	}
	err = readLines(io.NewSectionReader(file, 0, info.Size()), func(int, []byte) error { return nil })
	if _, ok := errors.AsType[*limit.Error](err); ok {
		return err
	}
	return nil
}
