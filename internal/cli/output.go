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

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
	"github.com/tare/tare/internal/text/secret"
)

// An output is where a report goes, and in what form.
type output struct {
	format format
	file   string // empty for standard output

	secrets *secret.Set // for render to hide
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
	if atomicfile.IsStream(path) {
		return nil
	}
	if _, err := atomicfile.Resolve(path); err != nil {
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
	warnings []result.Diagnostic
}

// write renders a report and puts it where it belongs.
func (o *output) write(c *call, r rendering) error {
	c.stderr.Status("")
	o.secrets = c.secrets
	data, err := o.render(r, o.file == "" && wantsColour(c.stdout))
	if err != nil {
		return err
	}
	if o.file != "" {
		if err = c.target.Replace(atomicfile.Bytes(data)); err != nil {
			err = fmt.Errorf("%w; the report went to standard output", err)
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
		c.stderr.Warn(result.Diagnostic{Message: o.file + " holds plain text", Remedy: "add -format " + meant})
	}
	return err
}

// render makes a report with no secret in it, and no control character from users' text.
func (o *output) render(r rendering, colour bool) ([]byte, error) {
	name := o.format.name
	if own := r.others[name]; own != nil {
		data, err := own()
		if name == "text" {
			data = []byte(o.secrets.Text(string(data)))
		}
		return document.EscapeControls(data), err
	}
	if name == "json" {
		data, err := json.MarshalIndent(r.json(), "", "  ")
		return append(document.EscapeControls(o.secrets.JSON(data)), '\n'), err
	}
	d := document.Rewrite(r.document(), o.secrets)
	switch name {
	case "markdown":
		return document.Markdown(d), nil
	case "html":
		return document.EscapeControls(document.HTML(d)), nil
	}
	return document.Text(d, colour), nil
}
