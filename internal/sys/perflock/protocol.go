// Package perflock speaks the protocol of github.com/aclements/perflock, as a
// client and as a daemon.
//
// A client sends requests in gob over a Unix socket, and reads one reply to
// each. It holds the lock until it closes the connection.
//
//	Acquire       bool: whether the lock was taken
//	List          []string: the queue, as lines of an Entry
//	SetGovernor   string: an error, or nothing
//
// Tare adds two, which its client sends in ways that perflock's daemon survives:
//
//	Greet         []string: "tare" and a ticket. It travels as a List with one
//	              more field, which gob lets perflock's daemon ignore.
//	Tune          Tuned. It goes only to a daemon that answered Greet.
package perflock

import (
	"encoding/gob"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/settings"
)

// The requests. Gob matches fields by name, so those are part of the protocol.
type (
	Acquire struct {
		Shared      bool
		NonBlocking bool
		Msg         string // the command
	}
	List        struct{}
	SetGovernor struct{ Percent int }

	// Greet asks whether the daemon is tare's, and which ticket it holds for the client.
	Greet struct{}
	// Tune restores what the client had changed, and then applies Settings.
	Tune struct{ Settings settings.Request }
)

// Tuned is the reply to Tune.
type Tuned struct {
	Unrestored string // an error, or nothing
	Misses     []settings.Miss
}

type envelope struct {
	Action   any
	Greeting bool
}

// greeting cannot be taken for a line of a list, which has tabs.
const greeting = "tare"

// Greeting returns the reply to Greet.
func Greeting(ticket string) []string { return []string{greeting, ticket} }

func init() {
	gob.RegisterName("main.ActionAcquire", Acquire{})
	gob.RegisterName("main.ActionList", List{})
	gob.RegisterName("main.ActionSetGovernor", SetGovernor{})
	gob.RegisterName("tare.Tune", Tune{})
}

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
