package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/secret"
)

// methodOf names what the user or the toolchain decided about a whole run, as an
// Entry's Method and TypedMethod. What the engine chose for one benchmark, such as to
// share a core, is no part of it: those choices all aim at the same quantity.
func methodOf(run *result.Run, side result.Side) (method, typed string) {
	typedArgs := typedArgsOf(run)
	var args []string
	if len(run.Args) > 0 {
		args = slices.Concat([]string{"-args"}, run.Args)
	}
	describe := func(settings ...[]string) string {
		words := slices.Concat(side.Env, side.Flags, slices.Concat(settings...))
		if len(words) == 0 {
			return layoutsOf(run)
		}
		return layoutsOf(run) + " with " + strings.Join(words, " ")
	}
	if run.Settings == nil && args == nil {
		return describe(typedArgs), ""
	}
	return describe(run.Settings, args), describe(typedArgs)
}

// typedArgsOf returns the command line from -args on. Run.Args cannot serve: old runs
// lack it, and it does not say whether the arguments came from tare.toml.
func typedArgsOf(run *result.Run) []string {
	at := slices.IndexFunc(run.Command, func(word string) bool { return word == "-args" || word == "--args" })
	if at < 0 {
		return nil
	}
	return slices.Concat([]string{"-args"}, run.Command[at+1:])
}

func layoutsOf(run *result.Run) string {
	hooked := func(s *result.Sample) bool { return s != nil && !s.Truncated }
	layouts := "plain"
	for _, b := range run.Benchmarks {
		for _, r := range b.With(result.Counted) {
			// The one round of a benchmark that is not compared has the binary as built.
			if r.Layout != 0 || b.Spared() && run.Relinks {
				return "shuffled layouts"
			}
			if slices.ContainsFunc(r.Samples, hooked) {
				layouts = "one layout"
			}
		}
	}
	return layouts
}

// completeMethods makes the methods of entries, oldest first, fit to compare. One that
// recorded only what was typed takes the method of the first that agrees with it so
// far, since nothing shows that they differ. Any secret that was stored is hidden.
func completeMethods(entries []*Entry) {
	hidden := make(map[string]string) // most entries share a few
	hide := func(method string) string {
		if _, ok := hidden[method]; !ok {
			hidden[method] = withoutSecrets(method)
		}
		return hidden[method]
	}
	complete := make(map[string]string) // by typed method
	for _, e := range entries {
		e.Method, e.TypedMethod = hide(e.Method), hide(e.TypedMethod)
		if e.TypedMethod != "" && complete[e.TypedMethod] == "" {
			complete[e.TypedMethod] = e.Method
		}
	}
	for _, e := range entries {
		if e.TypedMethod == "" {
			e.Method = cmp.Or(complete[e.Method], e.Method)
		}
	}
}

// withoutSecrets hides those that a command line itself shows to be secret.
func withoutSecrets(line string) string {
	var secrets secret.Set
	secrets.AddLine(line)
	return secrets.Text(line)
}
