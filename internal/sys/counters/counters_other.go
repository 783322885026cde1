//go:build !linux

package counters

const available = false

// Try returns why no event can be opened.
func Try(Event) Refusal { return notLinux }

// A Program counts nothing: only Linux can.
type Program struct{}

// Watch returns nil.
func (*Set) Watch() *Program { return nil }

// Started does nothing.
func (*Program) Started() {}

// Finish returns no totals.
func (*Program) Finish() Totals { return Totals{} }
