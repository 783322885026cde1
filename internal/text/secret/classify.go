package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// lazy compiles a pattern when it is first used. Tare starts itself again for every
// sample of a whole program, and those starts must stay cheap.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	nameWord = lazy(`[A-Z]?[a-z]+|[A-Z]+`)

	// These words of a name mean little but a secret, even at the end of a longer one.
	secretWord = lazy(`(secrets?|token|passw(or)?d|passphrase|credentials?|(api|access|private|secret)key)$`)
	// These have other meanings too, as in -key-size.
	doubtfulWord = lazy(`^(key|pass|pwd|pw|pin|auth|oauth|authorization|bearer|cookie|creds?|jwt|otp|pat|` +
		`session|sessionid|signature|salt|webhook)$`)

	// These variables are about the toolchain, the desktop or the checkout.
	harmlessName = lazy(`^(GO[A-Z0-9]+|GO_.*|CGO_.*|CC|CXX|TARE_.*|LANG.*|LC_.*|TZ|.*TERM.*|.*PATH|.*PWD|LS_COLORS|` +
		`USER|LOGNAME|HOSTNAME|XDG_.*|DESKTOP_.*|GIT_.*|GITHUB_.*|RUNNER_.*|CI_(COMMIT|PROJECT)_.*|` +
		`(.*_)?(COMMIT|SHA|BRANCH|REF|TAG|VERSION))$`)

	switchValue = lazy(`(?i)^(true|false|on|off|yes|no|none)$`)
	number      = lazy(`^[-+]?[0-9][0-9_.]*$`)
	hex         = lazy(`^[0-9a-f]+$`)
	longRun     = lazy(`[A-Za-z0-9]{20,}`)
	filePath    = lazy(`^(/|\.\.?/|~/|[A-Za-z]:\\)[^+=@]*$|` +
		`^[\w./\\-]+\.[a-z][a-z0-9]{0,4}$|^([a-z]{1,12}/)+[a-z]{0,12}$`)

	// A word, perhaps with a width or version as in sha256; two in camel case; an import
	// path; a quantity; or host:port.
	plainItem = lazy(`^(([A-Z]?[a-z]{1,12}|[A-Z]{1,12})(8|16|32|64|128|256|512)?|[A-Za-z]{1,3}[0-9]|` +
		`[A-Za-z][a-z]{2,11}[A-Z][a-z]{2,11}|[a-z]+(\.[a-z]+)+(/[a-z][a-z0-9-]{0,11})+|` +
		`[-+v]?([0-9._]{1,10}(e[-+]?[0-9]+|[kKMGT]i?B?|B|[nuµm]?s|[mhx%])?){1,3}|` +
		`(localhost|[a-z0-9.-]*):[0-9]{1,5})$`)
)

// isSecret reports whether a name says that its value is a secret.
func isSecret(name, value string) bool {
	words := nameWord().FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	if len(words) == 0 || words[0] == "no" || switchValue().MatchString(value) {
		return false
	}
	switch last := words[len(words)-1]; {
	case secretWord().MatchString(last):
		return true
	case slices.Contains([]string{"PWD", "DESKTOP_SESSION"}, name):
		return false
	case doubtfulWord().MatchString(last):
		return !isNumber(value) || len(value) > longestCount
	case slices.ContainsFunc(words, secretWord().MatchString):
		return !isNumber(value) && !filePath().MatchString(value)
	}
	return slices.ContainsFunc(words, doubtfulWord().MatchString) && !isPlain(value)
}

// longestCount is the digits of a number that is too short to be a PIN.
const longestCount = 3

// isPlain reports whether a value is a path, or a list of words and quantities.
func isPlain(value string) bool {
	if filePath().MatchString(value) {
		return true
	}
	items := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == '=' || r == ' ' })
	return !slices.ContainsFunc(items, func(item string) bool { return !plainItem().MatchString(item) })
}

func isNumber(value string) bool { return number().MatchString(value) }

func isHex(value string) bool { return hex().MatchString(value) }

// isRandom reports whether a value has a long run of letters and digits, with more
// digits than a name such as EncodeBase64WithPadding.
func isRandom(value string) bool {
	const mostInName = 2
	return slices.ContainsFunc(longRun().FindAllString(value, -1), func(run string) bool {
		digits := slices.DeleteFunc([]byte(run), func(c byte) bool { return !isDigit(c) })
		return len(digits) > mostInName
	})
}
