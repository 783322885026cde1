package main

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
)

// A label is what the service says of an object.
type label struct {
	ObjectID string `json:"object_id"`
	Sum      int64  `json:"sum"`
	Checksum uint32 `json:"checksum"` // CRC-32

	size int
}

type labeler func(io.Reader) (label, error)

// labelWhole holds all of the object at once.
func labelWhole(object io.Reader) (l label, err error) {
	data, err := io.ReadAll(object)
	if err == nil {
		err = l.add(data)
	}
	return l, err
}

// labelStream holds only as much of it as fits in one buffer.
func labelStream(object io.Reader) (l label, err error) {
	buffer := make([]byte, 64<<10)
	for kept := 0; ; {
		n, err := object.Read(buffer[kept:])
		data := buffer[:kept+n]
		if err == io.EOF {
			return l, l.add(data)
		}
		end := bytes.LastIndexByte(data, '\n') + 1
		if err = errors.Join(err, l.add(data[:end])); err != nil {
			return l, err
		}
		kept = copy(buffer, data[end:])
		if kept == len(buffer) {
			return l, errors.New("a line is too long")
		}
	}
}

// add takes in some whole lines.
func (l *label) add(lines []byte) error {
	l.Checksum = crc32.Update(l.Checksum, crc32.IEEETable, lines)
	l.size += len(lines)
	var n int64
	sign := int64(1)
	for _, c := range lines {
		switch {
		case '0' <= c && c <= '9':
			n = 10*n + int64(c-'0')
		case c == '\n':
			l.Sum, n, sign = l.Sum+sign*n, 0, 1
		case c == '-' && n == 0:
			sign = -1
		default:
			return fmt.Errorf("%q is not part of an integer", c)
		}
	}
	l.Sum += sign * n
	return nil
}

// integers returns an object whose sum is easy to check: the integers from 1 to n.
func integers(n int64) (object []byte) {
	for i := range n {
		object = append(strconv.AppendInt(object, i+1, 10), '\n')
	}
	return object
}
