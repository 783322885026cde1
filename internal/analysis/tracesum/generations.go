package tracesum

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// generations cuts a trace at the bounds of its generations, each of which is a
// whole trace once it has a header.
//
// A trace.Reader keeps one generation while it loads the next, so a fresh one for each needs
// half the memory: 55 MB against 105, for generations of 12 MB. This knows only how batches are framed.
type generations struct {
	in      *bufio.Reader
	current uint64 // the generation being read, or zero before its first batch
	left    int    // bytes of the current batch
	cut     bool   // the input ended within a batch
}

// The bytes that may begin a batch.
const (
	eventBatch        = 1
	experimentalBatch = 49
	endOfGeneration   = 52 // from Go 1.26; it stands alone
)

const maxBatchSize = 64 << 10

var errNotBatch = errors.New("it holds something that is not part of a trace")

// next moves on to the following generation, and reports whether there is one.
func (g *generations) next() (bool, error) {
	g.current = 0
	_, err := g.in.Peek(1)
	if err == io.EOF {
		return false, nil
	}
	return err == nil, err
}

// Read reads the current generation, up to whatever is not a batch of it.
func (g *generations) Read(p []byte) (int, error) {
	if g.left == 0 {
		generation, size, err := g.peek()
		if err != nil && g.current == 0 {
			return 0, err
		}
		if err != nil || g.current != 0 && generation != g.current {
			return 0, io.EOF
		}
		g.current, g.left = generation, size
	}
	n, err := g.in.Read(p[:min(len(p), g.left)])
	g.left -= n
	g.cut = err == io.EOF
	return n, err
}

// peek returns the generation of the next batch, and its size with its header.
func (g *generations) peek() (generation uint64, size int, err error) {
	head, err := g.in.Peek(2 + 4*binary.MaxVarintLen64)
	if len(head) == 0 {
		return 0, 0, err
	}
	switch head[0] {
	case endOfGeneration:
		return g.current, 1, nil
	case eventBatch:
		size = 1
	case experimentalBatch:
		size = 2
	default:
		return 0, 0, errNotBatch
	}
	var fields [4]uint64 // generation, thread, time and length
	for i := range fields {
		var n int
		fields[i], n = binary.Uvarint(head[min(size, len(head)):])
		if n <= 0 {
			g.cut = err == io.EOF
			if g.cut {
				return 0, 0, io.ErrUnexpectedEOF
			}
			return 0, 0, errNotBatch
		}
		size += n
	}
	if fields[3] > maxBatchSize {
		return 0, 0, errNotBatch
	}
	return fields[0], size + int(fields[3]), nil
}
