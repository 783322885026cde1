package document

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/text/distinct"
)

// The assets are in ASCII, so respelling a page in that leaves their hashes true.
var (
	//go:embed page/page.html
	pageTemplates string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// HTML renders d as one page that needs no network.
func HTML(d *Document) []byte {
	p := &page{Document: d}
	p.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"text":  Printable,
		"lines": func(text string) string { return strings.Join(PrintableLines(text), "\n") },
		"next":  func(i int) int { return i + 1 },
	}).Parse(pageTemplates))
	p.include(template.CSS(pageStyle), template.JS(pageScript))
	p.Body = p.blocks(d.Blocks)
	p.pack()
	return []byte(p.execute("page", p))
}

// A page collects what goes into the template of that name.
type page struct {
	*Document
	Body     template.HTML
	Contents []heading
	Styles   []template.CSS
	Scripts  []template.JS
	Packs    []template.HTML

	templates *template.Template
	ids       int
	details   []func() []Block // of the lines that are closed
}

type heading struct {
	ID   int
	Text string
}

func (p *page) execute(name string, data any) template.HTML {
	var out strings.Builder
	if err := p.templates.ExecuteTemplate(&out, name, data); err != nil {
		panic(err) // the templates are at odds with this package
	}
	return template.HTML(out.String())
}

func (p *page) blocks(blocks []Block) template.HTML {
	var out strings.Builder
	for _, block := range resolve(blocks, true) {
		out.WriteString(string(p.block(block)))
	}
	return template.HTML(out.String())
}

func (p *page) block(block Block) template.HTML {
	switch b := block.(type) {
	case Heading:
		p.ids++
		h := heading{p.ids, string(b)}
		p.Contents = append(p.Contents, h)
		return p.execute("heading", h)
	case Paragraph:
		return p.execute("paragraph", string(b))
	case Note:
		return p.execute("note", b)
	case Listing:
		return p.execute("listing", b)
	case Figure:
		p.include(b.Style, b.Script)
		return p.execute("figure", b)
	case *Table:
		p.include(b.Style, "")
		p.ids++
		return p.execute("table", p.table(b, p.ids))
	}
	return ""
}

// include adds a style sheet and a script, if they are new. A browser drops
// carriage returns before it checks a hash, so they go here too.
func (p *page) include(style template.CSS, script template.JS) {
	if style != "" {
		p.Styles = distinct.Append(p.Styles, template.CSS(strings.ReplaceAll(string(style), "\r", "")))
	}
	if script != "" {
		p.Scripts = distinct.Append(p.Scripts, template.JS(strings.ReplaceAll(string(script), "\r", "")))
	}
}

// PackSize is the number of details that are compressed together.
func (*page) PackSize() int { return 32 }

// pack compresses the details of closed lines. They are most of a large page,
// and so cost little room, and no time until the script unpacks one.
func (p *page) pack() {
	for details := range slices.Chunk(p.details, p.PackSize()) {
		var markup []template.HTML
		for _, detail := range details {
			markup = append(markup, p.blocks(detail()))
		}
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		encoder := json.NewEncoder(zip)
		encoder.SetEscapeHTML(false)
		// Neither can fail, with strings and a buffer.
		encoder.Encode(markup)
		zip.Close()
		p.Packs = append(p.Packs, template.HTML(base64.StdEncoding.EncodeToString(packed.Bytes())))
	}
}

// Policy returns the page's Content-Security-Policy: it loads nothing, and has no
// styles or scripts but those that it was made with.
func (p *page) Policy() string {
	return fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; script-src%s; style-src%s",
		hashes(p.Scripts), hashes(p.Styles))
}

func hashes[T ~string](sources []T) (list string) {
	for _, source := range sources {
		sum := sha256.Sum256([]byte(source))
		list += " 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return list
}

// A chart up to widestShrunk pixels wide is still legible when shrunk to a phone.
// A wider one is drawn again, at phoneWidth.
const widestShrunk, phoneWidth = 520, 364

// Plot returns a figure that shows c. The caption may be empty.
func Plot(caption string, c chart.Chart) Figure {
	markup := c.Markup()
	if c.Width == 0 || c.Width > widestShrunk {
		// Nothing is pointed at on a phone.
		c.Width, c.Series = phoneWidth, slices.Clone(c.Series)
		for i := range c.Series {
			c.Series[i].Labels = nil
		}
		markup = `<div class="wide">` + markup + `</div><div class="narrow">` + c.Markup() + `</div>`
	}
	return Figure{Caption: caption, Markup: template.HTML(markup), Style: template.CSS(chart.CSS)}
}
