// Package command holds what the commands of tare share: the form of a command, one call
// of it, the groups of flags that several have, and the writing and saving of reports.
//
// Each command is a folder beneath this one, and a line in package cli.
package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"golang.org/x/term"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
	"github.com/tare/tare/internal/text/secret"
)

// A Command is one word of the command line.
type Command struct {
	Name    string
	Usage   string // what follows the name
	Summary string
	Help    string

	// Topic, if not nil, returns the text of "tare help COMMAND NAME".
	Topic func(name string) (string, error)
	// Wraps says that the arguments are a command line, whose flags are its own.
	Wraps bool
	// ReadsRuns says that it reads saved runs, which need not be named by their paths.
	ReadsRuns bool

	// Declare adds the command's flags, and returns what runs once they are resolved.
	Declare func(*Flags) Action
	// Defaults reports whether a default in tare.toml applies to a call, whose settings
	// are so far those of the command line. If it is nil, the command ignores that file.
	Defaults func(c *Call, flag string) bool
}

// An Action does the work of a command. Any error but [ErrNo] and an [ExitStatus] means
// that it could not.
type Action func(ctx context.Context, c *Call) error

// ErrNo ends a command that has already explained why its answer is no.
var ErrNo = errors.New("the answer is no")

// An ExitStatus ends tare silently, with the status of a command that it ran.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// Flags are those of one command.
type Flags struct {
	*flag.FlagSet
	Output Output // what -format and -o set, if the command has them

	rows *report.Options // those of DeclareRows, if the command has them
}

// IsSwitch reports whether a flag needs no value.
func IsSwitch(f *flag.Flag) bool {
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && b.IsBoolFlag()
}

// A Call is one use of a command.
type Call struct {
	Command Command
	Words   []string // the whole command line, without the program
	Args    []string // those that are neither flags nor after -args
	Flags   *flag.FlagSet
	Settings
	Output Output

	Dir    string       // the working directory, without symbolic links
	Config *config.File // empty if there is none, or the command ignores a fault in it

	Stdout, Stderr io.Writer
	Console        // the way to write to Stderr
	Secrets        *secret.Set

	// Earlier is the saved run that -continue names. Its flags and arguments count as typed.
	Earlier *result.Run

	target atomicfile.Target // the file of -o, as it was before any work
}

// A Console shows text to the user, with no secret or control character in it.
type Console interface {
	// Status replaces the line of progress. Empty text removes it.
	Status(text string)
	// Say prints lines that stay.
	Say(text string)
	// Show is Say, but only on a terminal.
	Show(text string)
	// Complain says, in tare's name, why the command fails.
	Complain(text string)
	// Warn prints a warning, and its remedy beneath it.
	Warn(result.Diagnostic)
	// Respell passes all later text through a function.
	Respell(func([]byte) []byte)
}

// TerminalWidth returns the columns of w, or zero if it is not a terminal.
func TerminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// Version returns what the go command stamped into the binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
