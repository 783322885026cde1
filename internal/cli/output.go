package cli

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/atomicfile"
	"github.com/tare/tare/internal/document"
	"github.com/tare/tare/internal/result"
)

// An output is where a report goes, and in what form.
type output struct {
	format format
	file   string // empty for standard output
}

// A format is the value of -format.
type format struct {
	name  string
	known []string
}

func (f *format) String() string { return f.name }

func (f *format) Set(name string) error {
	if !slices.Contains(f.known, name) {
		return errors.New("write " + f.choices())
	}
	f.name = name
	return nil
}

func (f *format) choices() string {
	last := len(f.known) - 1
	return strings.Join(f.known[:last], ", ") + " or " + f.known[last]
}

// declare adds -o, and -format with the formats of every command and any others.
func (o *output) declare(flags *flag.FlagSet, others ...string) {
	o.format = format{name: "text", known: append([]string{"text", "markdown", "json", "html"}, others...)}
	flags.Var(&o.format, "format", "the `form` of the report: "+o.format.choices()+" (default text)")
	flags.StringVar(&o.file, "o", "", "write the report to `file` in place of standard output")
}

// check finds a bad -o before any work is done.
func (o *output) check() error { return checkFile("-o", o.file) }

// checkFile finds out whether the file that a flag names could be created.
func checkFile(flag, path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s %s is a folder; name a file", flag, path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("%s %s lies in a folder that does not exist; create it first", flag, path)
	}
	return nil
}

// A rendering is a report, ready to be made in whichever format is wanted.
type rendering struct {
	document func() *document.Document
	json     func() any

	// others holds the command's own formats, and any common one that it replaces.
	others map[string]func() ([]byte, error)

	// warnings go to standard error, whatever the format.
	warnings []result.Warning
}

// write renders a report and puts it where it belongs.
func (o *output) write(c *call, r rendering) error {
	c.stderr.Status("")
	data, err := o.render(r, o.file == "" && wantsColour(c.stdout))
	if err != nil {
		return err
	}
	if o.file != "" {
		if err = atomicfile.Write(o.file, data); err != nil {
			err = fmt.Errorf("%w; the report went to standard output instead", err)
		}
	}
	if o.file == "" || err != nil {
		if _, failed := c.stdout.Write(data); failed != nil {
			err = fmt.Errorf("write the report: %w", failed)
		}
	}
	for _, w := range r.warnings {
		c.stderr.Warn(w)
	}
	meant := map[string]string{".html": "html", ".json": "json", ".md": "markdown"}[filepath.Ext(o.file)]
	if meant != "" && o.format.name == "text" && !c.given("format") && err == nil {
		c.stderr.Warn(result.Warning{Message: o.file + " holds plain text", Remedy: "add -format " + meant})
	}
	return err
}

func (o *output) render(r rendering, colour bool) ([]byte, error) {
	if own := r.others[o.format.name]; own != nil {
		return own()
	}
	switch o.format.name {
	case "json":
		data, err := json.MarshalIndent(r.json(), "", "  ")
		return append(data, '\n'), err
	case "markdown":
		return document.Markdown(r.document()), nil
	case "html":
		return document.HTML(r.document()), nil
	}
	return document.Text(r.document(), colour), nil
}
