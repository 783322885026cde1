package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
)

// Section renders a run of one side as part of a Markdown file that is kept with
// the code: the report, how it came about, and the samples for tare stat to read.
func Section(r *compare.Report, opts Options) []byte {
	run, d := r.Run, New(r, opts)
	if side := run.Sides[0]; side.Commit != "" {
		d.Facts = append(d.Facts, strings.TrimSpace("commit: "+side.Commit+" "+side.Subject))
	}
	d.Facts = append(d.Facts, fmt.Sprintf("measured on %s by: %s", run.Started.UTC().Format(time.DateOnly), commandLine(run.Command)))

	out := bytes.NewBuffer(document.WholeMarkdown(d))
	out.WriteString("\n<details><summary>Samples</summary>\n\n")
	for line := range bytes.Lines(samples(run)) {
		out.WriteString("    " + strings.ReplaceAll(document.Printable(strings.TrimSuffix(string(line), "\n")), "<!--", "<! --") + "\n")
	}
	out.WriteString("\n</details>\n")
	return out.Bytes()
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine returns tare's arguments as they would be typed in a shell.
func commandLine(words []string) string {
	line := "tare"
	for _, word := range words {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		line += " " + word
	}
	return line
}
