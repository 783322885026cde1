package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/secret"
)

// A console is standard error: lines that stay and, on a terminal, one line of
// progress beneath them.
type console struct {
	w       io.Writer
	width   int // zero unless w is a terminal
	secrets *secret.Set

	shown int // the width of the status on the screen
}

func newConsole(w io.Writer) *console {
	return &console{w: w, width: terminalWidth(w)}
}

// terminalWidth returns the columns of w, or zero if it is not a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// wantsColour follows https://no-color.org.
func wantsColour(w io.Writer) bool {
	return terminalWidth(w) > 0 && os.Getenv("NO_COLOR") == ""
}

// Status replaces the line of progress. Empty text removes it.
func (c *console) Status(text string) {
	if c.width == 0 || text == "" && c.shown == 0 {
		return
	}
	text = runewidth.Truncate(document.Printable(c.secrets.Text(text)), c.width-1, "...")
	fmt.Fprintf(c.w, "\r%s\r%s", strings.Repeat(" ", c.shown), text)
	c.shown = runewidth.StringWidth(text)
}

// Say prints lines that stay.
func (c *console) Say(text string) {
	c.Status("")
	for line := range strings.Lines(c.secrets.Text(text)) {
		fmt.Fprintln(c.w, document.Printable(strings.TrimRight(line, "\r\n")))
	}
}

// Warn prints a warning, and its remedy beneath it.
func (c *console) Warn(w result.Diagnostic) {
	// Every line is indented, so that none that a message quotes passes for tare's own.
	text := strings.TrimSpace(c.secrets.Output(w.Message) + "\n" + c.secrets.Text(w.Remedy))
	c.Say("warning: " + strings.ReplaceAll(text, "\n", "\n         "))
}
