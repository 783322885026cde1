package prof

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/google/pprof/profile"
)

// A recording is one kind of profile on its way to a file. The file keeps what it
// had until there is something to put in its place.
type recording struct {
	profiler
	kind    kind
	out     *os.File
	created bool // there was no such file

	finish  func() error // nil while the profiler is not running
	data    bytes.Buffer
	earlier []byte  // what checkpoint saved, if data does not repeat it
	stream  *stream // takes the place of data for a trace, which is too large to hold
}

// open opens the file at path, and leaves its content alone.
func (r *recording) open(path string) (err error) {
	_, err = os.Lstat(path)
	r.created = errors.Is(err, fs.ErrNotExist)
	r.out, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	return err
}

// begin starts the profiler. Either commit or abandon must follow the first call.
func (r *recording) begin() error {
	var w io.Writer = &r.data
	if r.kind == execution {
		r.stream = &stream{ready: make(chan struct{})}
		w = r.stream
	}
	finish, err := r.start(w)
	if err == nil {
		r.finish = finish
	}
	return err
}

// commit lets a trace into its file, once the whole session has begun.
func (r *recording) commit() {
	if r.stream != nil {
		r.stream.release(r.out, empty(r.out))
	}
}

// abandon stops the profiler, and leaves the folder as open found it.
func (r *recording) abandon() {
	if r.stream != nil {
		r.stream.release(io.Discard, nil)
	}
	if r.finish != nil {
		r.finish()
	}
	r.out.Close()
	if r.created {
		os.Remove(r.out.Name())
	}
}

// checkpoint saves what there is so far, and goes on recording. A trace is written
// as it goes, and could not be taken up again.
func (r *recording) checkpoint() error {
	if r.kind == execution {
		return nil
	}
	if err := r.save(); err != nil {
		return err
	}
	return r.begin()
}

// save stops the profiler, and writes all that it has recorded.
func (r *recording) save() error {
	finish := r.finish
	if finish == nil {
		return nil
	}
	r.finish = nil
	if err := finish(); err != nil {
		return err
	}
	if r.stream != nil {
		return r.stream.err
	}
	data, err := merge(r.earlier, bytes.Clone(r.data.Bytes()))
	if err != nil {
		return err
	}
	r.data.Reset()
	// The other kinds are snapshots, or count from the start of the process.
	if r.kind == cpu || r.kind == clock {
		r.earlier = data
	}
	if err := empty(r.out); err != nil {
		return err
	}
	_, err = r.out.Write(data)
	return err
}

// empty makes a file ready to be written from its start. A pipe or a device always is.
func empty(file *os.File) error {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	_, err = file.Seek(0, io.SeekStart)
	return errors.Join(err, file.Truncate(0))
}

// merge adds up two encoded profiles. The first may be nil.
func merge(earlier, later []byte) ([]byte, error) {
	if earlier == nil {
		return later, nil
	}
	first, errFirst := profile.ParseData(earlier)
	second, errSecond := profile.ParseData(later)
	if err := cmp.Or(errFirst, errSecond); err != nil {
		return nil, err
	}
	merged, err := profile.Merge([]*profile.Profile{first, second})
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = merged.Write(&out)
	return out.Bytes(), err
}

// A stream holds its writer back until it is told where the data goes. It keeps the
// first error, which the runtime's tracer drops.
type stream struct {
	ready chan struct{}
	w     io.Writer
	err   error
}

func (s *stream) release(w io.Writer, err error) {
	s.w, s.err = w, err
	close(s.ready)
}

func (s *stream) Write(data []byte) (n int, err error) {
	<-s.ready
	if s.err == nil {
		n, s.err = s.w.Write(data)
	}
	return n, s.err
}
