package perflock

import (
	"strings"
	"time"
)

// An Entry is one place in the queue.
type Entry struct {
	User    string
	Since   time.Time // when it asked
	Command string
	Shared  bool `json:",omitempty"`
}

const sharedMark = " [shared]"

// Line returns e as perflock -list prints it.
func (e Entry) Line() string {
	line := e.User + "\t" + e.Since.Local().Format(time.Stamp) + "\t" + e.Command
	if e.Shared {
		line += sharedMark
	}
	return line
}

// parseEntry undoes Line, but for the year. What it cannot parse is all command.
func parseEntry(line string) Entry {
	fields := strings.SplitN(line, "\t", 3)
	if len(fields) < 3 {
		return Entry{Command: line}
	}
	e := Entry{User: fields[0]}
	// A leap year has every day that a line can name.
	e.Since, _ = time.ParseInLocation("2006 "+time.Stamp, "2024 "+fields[1], time.Local)
	e.Command, e.Shared = strings.CutSuffix(fields[2], sharedMark)
	return e
}

// Quote returns a command line as it would be typed to a Unix shell.
func Quote(words []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@_"
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
