// Tare says whether a change made Go code faster, and how sure that is.
//
// Run "tare help" for its commands.
package main

import (
	"github.com/tare/tare/cmd/internal/modes"
)

func main() { modes.Main() }
