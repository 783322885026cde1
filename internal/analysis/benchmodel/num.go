package benchmodel

import (
	"math"
	"slices"
)

// A Num is what is known of a number, or of the length of a slice or string: a
// constant plus multiples of symbols. Equal symbols cancel, so data[i:i+8] has
// the length 8 whatever i is. The zero Num is a number of which nothing is known.
type Num struct {
	known    bool
	constant float64
	terms    []term
}

type term struct {
	times float64
	*symbol
}

type symbol struct {
	op    Op
	args  []Num
	bench *Benchmark // of opN
	loop  *Step      // of opTurn and opOpen
	def   *Num       // of opOpen, once its loop has been read to the end
}

// An Op is the way in which a symbol is made from other numbers.
type Op int

// The operators. Those that a rule can tell apart are exported.
const (
	opUnknown Op = iota
	opSize       // unknown, but taken to be positive
	opN          // b.N
	opTurn       // how many times a loop has gone round
	opOpen       // a variable at the top of a loop that changes it
	Product      // of args
	Quotient     // args[0] / args[1]
	Least        // the least of args
	Most         // the greatest of args
	Either       // one of args, by the path taken
	opDerived    // depends on args, but does not grow with them
)

func constant(c float64) Num { return Num{known: true, constant: c} }

func (s *symbol) num() Num { return Num{known: true, terms: []term{{1, s}}} }

func apply(op Op, args ...Num) Num { return (&symbol{op: op, args: args}).num() }

// named gives an unknown number an identity, so that it equals itself.
func (n Num) named() Num {
	if !n.known {
		return apply(opUnknown)
	}
	return n
}

// Const returns the value of n, if it has but one.
func (n Num) Const() (float64, bool) {
	n = n.resolved()
	return n.constant, n.known && len(n.terms) == 0
}

// Is reports whether n is always c.
func (n Num) Is(c float64) bool {
	value, ok := n.Const()
	return ok && value == c
}

// plus returns n + times×m.
func (n Num) plus(times float64, m Num) Num {
	n, m = n.named(), m.named()
	sum := Num{true, n.constant + times*m.constant, slices.Clone(n.terms)}
	for _, t := range m.terms {
		if i := slices.IndexFunc(sum.terms, func(u term) bool { return u.symbol == t.symbol }); i >= 0 {
			sum.terms[i].times += times * t.times
		} else {
			sum.terms = append(sum.terms, term{times * t.times, t.symbol})
		}
	}
	sum.terms = slices.DeleteFunc(sum.terms, func(t term) bool { return math.Abs(t.times) < 1e-12 })
	return sum
}

// Minus returns n − m.
func (n Num) Minus(m Num) Num { return n.plus(-1, m).resolved() }

func (n Num) scaled(times float64) Num { return constant(0).plus(times, n) }

// Times returns n × m.
func (n Num) Times(m Num) Num {
	if _, ok := n.Const(); ok {
		n, m = m, n
	}
	c, ok := m.Const()
	switch {
	case !ok:
		return apply(Product, n, m)
	case math.Abs(c) > 1<<30 && len(n.terms) > 0:
		return Num{} // a hash: it overflows
	}
	return n.scaled(c)
}

func (n Num) over(m Num) Num {
	if c, ok := m.Const(); ok && c != 0 {
		return n.scaled(1 / c)
	}
	return apply(Quotient, n, m)
}

// Equal reports whether n and m are surely the same number.
func (n Num) Equal(m Num) bool { return n.known && m.known && n.plus(-1, m).Is(0) }

// either returns a number that is n on one path and m on another. What they
// share stays outside the choice, where it can still cancel.
func (n Num) either(m Num) Num {
	if n.Equal(m) || !n.known && !m.known {
		return n
	}
	shared := constant(0)
	for _, t := range n.terms {
		if slices.Contains(m.terms, t) {
			shared.terms = append(shared.terms, t)
		}
	}
	return shared.plus(1, apply(Either, n.plus(-1, shared), m.plus(-1, shared)))
}

// replaced returns n with the symbols for which with has a number replaced.
func (n Num) replaced(with func(*symbol) *Num) Num {
	if !slices.ContainsFunc(n.terms, func(t term) bool { return with(t.symbol) != nil }) {
		return n
	}
	sum := constant(n.constant)
	for _, t := range n.terms {
		if m := with(t.symbol); m != nil {
			sum = sum.plus(t.times, *m)
		} else {
			sum = sum.plus(t.times, t.num())
		}
	}
	return sum
}

func (n Num) resolved() Num {
	return n.replaced(func(s *symbol) *Num {
		if s.def == nil {
			return nil
		}
		return new(s.def.resolved())
	})
}

// A walk bounds a descent through symbols, which form a graph whose paths can
// be exponentially many.
type walk struct{ visits int }

func (w *walk) tired() bool { w.visits++; return w.visits > 400 }

func (w *walk) mentions(n Num, is func(*symbol) bool) bool {
	return !w.tired() && slices.ContainsFunc(n.resolved().terms, func(t term) bool {
		return is(t.symbol) || slices.ContainsFunc(t.args, func(a Num) bool { return w.mentions(a, is) })
	})
}

func (w *walk) grows(n Num, is func(*symbol) bool) bool {
	if w.tired() {
		return false
	}
	grows := func(a Num) bool { return w.grows(a, is) }
	up := false
	for _, t := range n.resolved().terms {
		rises := is(t.symbol)
		switch t.op {
		case Product:
			rises = slices.ContainsFunc(t.args, grows) && every(t.args, func(a Num) bool {
				// A factor that may be zero or less may undo the growth.
				return grows(a) || every(a.resolved().terms, func(t term) bool { return t.times > 0 && (t.op == opUnknown || w.positive(t.num(), true)) })
			})
		case Most:
			rises = slices.ContainsFunc(t.args, grows)
		case Quotient:
			rises = grows(t.args[0]) && !w.mentions(t.args[1], is)
		case Least, Either:
			rises = every(t.args, grows)
		}
		if t.times < 0 && w.mentions(t.num(), is) {
			return false
		}
		up = up || rises
	}
	return up
}

// positive reports whether n is above zero or, unless strictly, not below it.
func (w *walk) positive(n Num, strictly bool) bool {
	n = n.resolved()
	if w.tired() || !n.known || n.constant < 0 {
		return false
	}
	sign := func(t term, strictly bool) bool {
		switch t.op {
		case opSize, opN:
			return t.times > 0
		case opTurn:
			return t.times > 0 && !strictly
		case Product, Quotient, Least, Most, Either:
			return t.times > 0 && every(t.args, func(a Num) bool { return w.positive(a, strictly) })
		}
		return false
	}
	return every(n.terms, func(t term) bool { return sign(t, false) }) &&
		(!strictly || n.constant > 0 || slices.ContainsFunc(n.terms, func(t term) bool { return sign(t, true) }))
}

func every[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return !holds(x) })
}

func isN(s *symbol) bool { return s.op == opN }

func turnOf(loop *Step) func(*symbol) bool {
	return func(s *symbol) bool { return s.op == opTurn && s.loop == loop }
}

// DependsOnN reports whether b.N has any part in n.
func (n Num) DependsOnN() bool { return new(walk).mentions(n, isN) }

// DependsOnNOf reports whether the b.N of this very benchmark has any part in n.
func (n Num) DependsOnNOf(b *Benchmark) bool {
	return new(walk).mentions(n, func(s *symbol) bool { return s.bench == b })
}

// DependsOnTurn reports whether n is reckoned from the index of loop.
func (n Num) DependsOnTurn(loop *Step) bool { return new(walk).mentions(n, turnOf(loop)) }

// GrowsWithN reports whether n rises with b.N, without bound.
func (n Num) GrowsWithN() bool { return new(walk).grows(n, isN) }

// GrowsWithTurn reports whether n rises as loop goes round, without bound.
func (n Num) GrowsWithTurn(loop *Step) bool { return new(walk).grows(n, turnOf(loop)) }

// Positive reports whether n is above zero.
func (n Num) Positive() bool { return new(walk).positive(n, true) }

// NotNegative reports whether n is zero or more.
func (n Num) NotNegative() bool { return new(walk).positive(n, false) }

// InN returns times and plus if n is times×b.N + plus.
func (n Num) InN() (times, plus float64, ok bool) {
	n = n.resolved()
	if len(n.terms) != 1 || !isN(n.terms[0].symbol) {
		return 0, 0, false
	}
	return n.terms[0].times, n.constant, true
}

// IsN reports whether n is exactly b.N.
func (n Num) IsN() bool {
	times, plus, ok := n.InN()
	return ok && times == 1 && plus == 0
}

// Parts takes n apart, if all that varies in it is the result of one operator.
func (n Num) Parts() (Op, []Num) {
	n = n.resolved()
	if len(n.terms) != 1 || n.terms[0].times <= 0 {
		return opUnknown, nil
	}
	t := n.terms[0]
	parts := slices.Clone(t.args)
	if t.op == Least || t.op == Most || t.op == Either {
		for i, a := range parts {
			parts[i] = constant(n.constant).plus(t.times, a)
		}
	}
	return t.op, parts
}

// Negated returns −n.
func (n Num) Negated() Num { return n.scaled(-1) }
