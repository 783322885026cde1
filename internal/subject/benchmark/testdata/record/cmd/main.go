package main

import (
	"os"

	"example.com/record"
)

func main() {
	for range 10 {
		record.Timed()
	}
	if len(os.Args) > 1 {
		os.Exit(0)
	}
}
