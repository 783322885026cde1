package main

import (
	"strings"
	"testing"
)

func TestCount(t *testing.T) {
	for _, text := range []string{"", " \n", "ebb", " ebb and\tflow\n", "voilà là"} {
		if got, err := count(strings.NewReader(text)); got != len(strings.Fields(text)) || err != nil {
			t.Errorf("%q has %d words, %v", text, got, err)
		}
	}
}
