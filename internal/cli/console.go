package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/secret"
)

// A console is the [command.Console] of standard error: lines that stay and, on a terminal, one line of
// progress beneath them.
type console struct {
	w       io.Writer
	width   int // zero unless w is a terminal
	secrets *secret.Set

	screen     sync.Mutex          // a link may report while a round does
	shown      int                 // the width of the status on the screen
	respell    func([]byte) []byte // may be nil
	complaints []string
}

func (c *console) Status(text string) {
	c.screen.Lock()
	defer c.screen.Unlock()
	c.status(text)
}

func (c *console) status(text string) {
	if c.width == 0 || text == "" && c.shown == 0 {
		return
	}
	text = runewidth.Truncate(document.Printable(c.secrets.Text(text)), c.width-1, "...")
	c.print(fmt.Sprintf("\r%s\r%s", strings.Repeat(" ", c.shown), text))
	c.shown = runewidth.StringWidth(text)
}

func (c *console) Say(text string) {
	c.screen.Lock()
	defer c.screen.Unlock()
	c.status("")
	for _, line := range document.PrintableLines(c.secrets.Text(text)) {
		c.print(line + "\n")
	}
}

func (c *console) Show(text string) {
	if c.width > 0 {
		c.Say(text)
	}
}

func (c *console) Warn(w result.Diagnostic) {
	// Every line is indented, so that none that a message quotes passes for tare's own.
	text := strings.TrimSpace(c.secrets.Output(w.Message) + "\n" + c.secrets.Text(w.Remedy))
	c.Say("warning: " + strings.ReplaceAll(text, "\n", "\n         "))
}

func (c *console) Complain(text string) {
	c.Say("tare: " + text)
	c.complaints = append(c.complaints, document.PrintableLines(c.secrets.Text(text))...)
}

func (c *console) Respell(respell func([]byte) []byte) { c.respell = respell }

func (c *console) print(text string) {
	data := []byte(text)
	if c.respell != nil {
		data = c.respell(data)
	}
	c.w.Write(data)
}
