// Package asm lists the hot instructions of functions beside their source, and
// compares those of two sides without the noise of addresses and registers.
package asm

import "github.com/tare/tare/internal/workspace/disasm"

// A Function is the instructions of one function, with all that was inlined into it.
// It is stored with its run and is part of the JSON report, so fields may only be added.
type Function struct {
	Name  string `json:"function"`
	File  string `json:"file"` // as the user knows it
	Line  int    `json:"line"`
	Shows Shows  `json:"shows"`

	Base *Summary `json:"base,omitempty"` // nil where a side is not shown
	Head *Summary `json:"head,omitempty"`

	// These are for a difference. They cover the whole function, and not only its rows.
	Added        Tally    `json:"added,omitzero"`
	Removed      Tally    `json:"removed,omitzero"`
	CallsAdded   []string `json:"calls_added,omitempty"` // the functions that head calls in more places
	CallsRemoved []string `json:"calls_removed,omitempty"`

	Rows []Row `json:"rows,omitempty"` // in the order of the code
}

// Shows is what a Function shows.
type Shows string

// What a Function may show.
const (
	Hot        Shows = "hot"        // the hot code of one side
	Difference Shows = "difference" // how head's code differs from base's
	Identical  Shows = "identical"  // no rows: only addresses differ
	Equivalent Shows = "equivalent" // no rows: only what a difference leaves out differs, such as registers
)

// A Summary is a whole function on one side.
type Summary struct {
	Samples int     `json:"samples"` // in it, and in what it calls
	Share   float64 `json:"share"`   // of all the side's samples
	Tally
}

// A Tally counts instructions.
type Tally struct {
	Instructions int          `json:"instructions"`
	Marks        map[Mark]int `json:"marks,omitempty"` // the compare and the branch of a bounds check count as one
}

func (t *Tally) add(in *instruction) {
	t.Instructions++
	if in.mark == "" || in.Kind == disasm.Compare {
		return
	}
	if t.Marks == nil {
		t.Marks = make(map[Mark]int)
	}
	t.Marks[in.mark]++
}

// A Mark is a sort of instruction that is worth pointing out.
type Mark string

// The marks.
const (
	Bounds   Mark = "bounds check"
	Call     Mark = "call"
	Spill    Mark = "spill"  // a register is saved on the stack, and is read from there again
	Reload   Mark = "reload" // that reading
	Division Mark = "division"
)

// A Change is the fate of an instruction that only one side has.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
)

// A Row is an instruction, or a stretch of them that is left out. If both
// sides have the instruction, it is as head has it.
type Row struct {
	Offset int    `json:"offset"` // from the function's entry
	Text   string `json:"text,omitempty"`
	Mark   Mark   `json:"mark,omitempty"`
	Change Change `json:"change,omitempty"`
	Source

	// These are shares of all a side's samples. That of a call includes what it calls.
	Base float64 `json:"base,omitempty"`
	Head float64 `json:"head,omitempty"`

	Omitted        int `json:"omitted,omitempty"`         // how many instructions it stands for
	OmittedChanges int `json:"omitted_changes,omitempty"` // how many of those were added or removed
}

// A Source is the line that an instruction was compiled from.
type Source struct {
	File string `json:"file,omitempty"` // as the user knows it
	Line int    `json:"line,omitempty"`
	Code string `json:"source,omitempty"` // empty if it cannot be had

	Inlined   string `json:"inlined,omitempty"`    // the function that has the line, if that is another
	InlinedAt int    `json:"inlined_at,omitempty"` // the line that calls it, if a sample says
}
