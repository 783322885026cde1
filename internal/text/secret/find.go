package secret

import (
	"encoding/base64"
	"slices"
	"strings"
)

var (
	flagName = lazy(`^--?[A-Za-z][\w.-]*$`)
	nextFlag = lazy(`^--?[A-Za-z._-]*(=|$)`)
	// A flag, a variable, or a variable of a package as in -ldflags=-X.
	settingName  = lazy(`^([\w.-]+|[\w./-]+\.\w+)$`)
	variableName = lazy(`^[A-Z][A-Z0-9_]+$`)

	// The flags whose value is itself a command line, a header, or user:password.
	lineFlag   = lazy(`^--?(c|exec|prepare|[\w-]*flags)$`)
	headerFlag = lazy(`^--?(H|header|proxy-header)$`)
	userFlag   = lazy(`^--?(u|user|proxy-user)$`)

	shellWord  = lazy(`(?s)(?:"[^"]*"|'[^']*'|\S)+`)
	quotedPart = lazy(`"([^"]*)"|'([^']*)'`)

	// Each of these finds a name and a value within a longer text.
	jsonField  = lazy(`"([\w.-]+)\\?"\s*:\s*\\?"([^"\\]+)`)
	formField  = lazy(`[&;,]([\w.-]+)=([^&;,\s'"]+)`)
	headerLine = lazy(`(?:^|[\s'"=])([\w-]+):\s*((?i:(?:bearer|basic|token)\s+)?[^\s'"\\/][^\s'"\\]*)`)

	// The user and password of a data source such as user:password@tcp(host)/db.
	dataSource = lazy(`(?:^|[\s'"=])([\w.-]+):([^\s'"/]+)@(?:tcp\(|unix\(|/|[\w.-]+(?::\d+)?(?:[/\s'"]|$))`)
	// Tokens that their issuers mark as such, and JSON web tokens.
	knownToken = lazy(`\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(live|test)_|sk-|AKIA|ASIA|AIza|eyJ)` +
		`[\w.-]{16,}`)
)

// AddCommand adds the secrets in tare's own arguments.
func (s *Set) AddCommand(words []string) {
	for i, word := range words {
		s.addURLs(word)
		name, value, joined := strings.Cut(word, "=")
		if !flagName().MatchString(name) {
			continue
		}
		name = strings.TrimLeft(name, "-")
		switch {
		case name == "args":
			s.AddWords(words[i+1:])
			return
		case joined:
			s.AddFlag(name, value)
		case i+1 < len(words):
			s.AddFlag(name, words[i+1])
		}
	}
}

// AddFlag adds the secrets in the values of one of tare's own flags. Those of most,
// such as -bench Get/key=a, may look like settings and are none.
func (s *Set) AddFlag(name string, values ...string) {
	if name == "args" {
		s.AddWords(values)
		return
	}
	for _, value := range values {
		switch {
		case lineFlag().MatchString("-" + name):
			s.AddLine(value)
		case strings.HasSuffix(name, "-env"):
			s.addEnvFlag(value)
		case name == "H":
			s.AddHeader(value)
		case name == "a":
			s.addUser("-a", value)
		}
		s.addURLs(value)
	}
}

// addEnvFlag takes several settings, or one with spaces in its value.
func (s *Set) addEnvFlag(text string) {
	settings := split(text)
	if slices.ContainsFunc(settings, func(word string) bool { return !strings.Contains(word, "=") || word[0] == '-' }) {
		settings = []string{text}
	}
	s.AddEnv(settings)
}

// AddEnv adds each value, of settings NAME=value, that is not plainly harmless.
func (s *Set) AddEnv(settings []string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if s.addVariable(name, value) {
			s.suspect(name, value)
		}
	}
}

// AddInherited is like AddEnv, for the environment that tare was started in. A value
// that is only in doubt is left out if it is in typed, as a script's $BASE would be.
func (s *Set) AddInherited(settings, typed []string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if !s.addVariable(name, value) {
			continue
		}
		wasTyped := slices.ContainsFunc(typed, func(word string) bool { return strings.Contains(word, value) })
		if !wasTyped || isRandom(value) {
			s.suspect(name, value)
		}
	}
}

// addVariable adds what is surely secret in a variable, and reports whether the rest is in doubt.
func (s *Set) addVariable(name, value string) (doubt bool) {
	s.addEmbedded(value)
	switch {
	case isSecret(name, value):
		s.addCredential(name, value)
		return false
	case strings.HasSuffix(name, "FLAGS"):
		s.AddLine(value)
		return false
	case strings.Contains(value, " "):
		s.addSecretFields(value)
	}
	return !harmlessName().MatchString(name) && !isPlain(value) && anyURL().FindString(value) != value
}

// addSecretFields takes settings such as "host=db password=x".
func (s *Set) addSecretFields(text string) {
	for _, field := range split(text) {
		name, value, _ := strings.Cut(field, "=")
		if settingName().MatchString(name) && isSecret(name, value) {
			s.Add(name, value)
		}
	}
}

// AddLine adds the secrets in a command line, whose words may be quoted.
func (s *Set) AddLine(text string) {
	s.addEmbedded(text)
	s.AddWords(split(text))
}

// split divides text at spaces outside quotes, and removes the quotes.
func split(text string) []string {
	words := shellWord().FindAllString(text, -1)
	for i, word := range words {
		words[i] = quotedPart().ReplaceAllString(word, "$1$2")
	}
	return words
}

// AddWords adds the secrets in a program's arguments, or in build flags.
func (s *Set) AddWords(words []string) {
	for i := 0; i < len(words); i++ {
		if i+1 < len(words) && isValueOf(words[i], words[i+1]) {
			s.addSetting(words[i], words[i+1])
			i++
		} else {
			s.addWord(words[i])
		}
	}
}

// isValueOf reports whether next may be the value of a flag. Of words that begin with
// a dash, only a secret is taken for one.
func isValueOf(flag, next string) bool {
	switch {
	case !flagName().MatchString(flag):
		return false
	case strings.HasPrefix(next, "-"):
		return isSecret(flag, next) && !nextFlag().MatchString(next)
	}
	return true
}

func (s *Set) addWord(word string) {
	s.addEmbedded(word)
	name, value, joined := strings.Cut(word, "=")
	switch {
	case joined && settingName().MatchString(name):
		s.addSetting(name, value)
	case strings.ContainsAny(word, " \t\n"):
		s.AddLine(word)
	}
}

func (s *Set) addSetting(name, value string) {
	switch {
	case lineFlag().MatchString(name):
		s.AddLine(value)
	case headerFlag().MatchString(name) && strings.Contains(value, ":"):
		s.AddHeader(value)
	case userFlag().MatchString(name) && !strings.Contains(value, "://") && strings.Trim(value, "0123456789:") != "":
		s.addUser(name, value)
	case isSecret(name, value):
		s.addCredential(name, value)
	case variableName().MatchString(name):
		s.AddEnv([]string{name + "=" + value})
	default:
		s.addWord(value)
	}
}

// addCredential adds a secret, and the parts of it that a program may print alone.
func (s *Set) addCredential(name, value string) {
	s.Add(name, value)
	scheme, token, _ := strings.Cut(value, " ")
	if slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		s.Add("", token)
	}
	if _, password, ok := strings.Cut(value, ":"); ok && len(password) >= shortestAnywhere {
		s.Add("", password)
	}
}

// addUser takes user:password. A user alone is no secret.
func (s *Set) addUser(name, value string) {
	_, password, ok := strings.Cut(value, ":")
	if !ok || strings.Contains(value, Mark) {
		return
	}
	s.Add(name, value)
	s.Add("", password)
	s.Add("", base64.StdEncoding.EncodeToString([]byte(value))) // as basic authentication sends it
}

// AddHeader adds the value of a line "Name: value", unless the header describes content.
func (s *Set) AddHeader(line string) {
	name, value, _ := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	switch {
	case isSecret(name, value):
		s.addCredential(name, value)
	case Header(line) != line:
		s.suspect(name, value)
	}
}

// addEmbedded adds the secrets that can be known by their form, anywhere in a text.
func (s *Set) addEmbedded(text string) {
	s.addURLs(text)
	for _, token := range knownToken().FindAllString(text, -1) {
		s.Add(tokenName, token)
	}
	for _, match := range dataSource().FindAllStringSubmatch(text, -1) {
		s.Add(match[1], match[2])
	}
	fields := slices.Concat(
		jsonField().FindAllStringSubmatch(text, -1),
		formField().FindAllStringSubmatch(text, -1),
		headerLine().FindAllStringSubmatch(text, -1))
	for _, match := range fields {
		name, value := match[1], match[2]
		port := isNumber(value) && strings.HasSuffix(match[0], ":"+value)
		if isSecret(name, value) && !port {
			s.addCredential(name, value)
		}
	}
}

// tokenName numbers the marks of secrets that stand under no name. No text ends in it.
const tokenName = "\x00"

// addURLs adds what URL would remove from each URL in text.
func (s *Set) addURLs(text string) {
	for _, address := range anyURL().FindAllString(text, -1) {
		rewriteURL(address, func(name, value string) string {
			switch {
			case name == userName && strings.Contains(value, ":"):
				s.addUser(name, value)
			case isSecret(name, value):
				s.Add(name, value)
			default:
				s.suspect(name, value)
			}
			return Mark
		})
	}
}
