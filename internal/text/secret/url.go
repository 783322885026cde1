package secret

import (
	"net/url"
	"strings"
)

// The names under which the parts of a URL that have none are hidden.
const (
	userName    = "//"
	segmentName = "/"
)

var (
	anyURL = lazy(`\b[a-z][a-z0-9+]*://[^\s"'<>]*[^\s"'<>.,:;)\\]`)

	secretParameter = lazy(`(?i)auth|bearer|code|cookie|cred|hash|hmac|jwt|key|licen[cs]e|login|nonce|otp|pass|pin|` +
		`private|pw|saml|secret|sess|sid|sig|ticket|token|user|^.$`)
	plainValue = lazy(`^([a-z]{0,12}|[-+]?[0-9.,]{1,10})$`)
	plainName  = lazy(`^[\w.\[\]%-]{0,32}$`)
	scheme     = lazy(`^[a-zA-Z][a-zA-Z0-9+]*://`)
	plainHost  = lazy(`^(localhost|[\w-]+(\.[\w-]+)+|\[[0-9a-fA-F:.]+\])(:\d+)?$`)
	longWord   = lazy(`[\w%+=~:.-]{20,}`)
	parameter  = lazy(`[^&;]+`)

	plainHeader = lazy(`(?i)^(accept(-charset|-encoding|-language)?|cache-control|connection|` +
		`content-(encoding|language|length|type)|expect|pragma|range|user-agent)$`)
	headerName = lazy(`^[\w-]+:`)
)

// URL returns text without its user and password, its fragment, any part of its
// path that looks like a token, and the value of any parameter but a short word or
// number under an innocent name. The text need not be a well-formed URL.
func URL(text string) string {
	return rewriteURL(text, func(_, value string) string {
		if strings.HasPrefix(value, Mark) && strings.Trim(value[len(Mark):], "0123456789") == "" {
			return value
		}
		return Mark
	})
}

// A hider returns what is to stand for a value.
type hider func(name, value string) string

func rewriteURL(text string, hide hider) string {
	prefix := scheme().FindString(text)
	text = text[len(prefix):]
	if at := endOfUser(text); at >= 0 {
		// If that @ was in a query after all, what follows is the rest of the query.
		prefix, text = prefix+hide(userName, text[:at])+"@", text[at+1:]
		if i := strings.IndexAny(text, "?&;"); i >= 0 && text[i] != '?' {
			text = text[:i]
		}
	}
	text, fragment, _ := strings.Cut(text, "#")
	parameters(fragment, hide) // which is then left out
	text, query, hasQuery := strings.Cut(text, "?")
	if slash := strings.Index(text, "/"); slash >= 0 {
		text = text[:slash] + path(text[slash:], hide)
	}
	if hasQuery {
		text += "?" + parameters(query, hide)
	}
	return prefix + text
}

// endOfUser returns the index of the @ that ends the user and password, or -1.
func endOfUser(text string) int {
	end := strings.IndexAny(text+"/", "/?#")
	authority, last := text[:end], strings.LastIndex(text, "@")
	if last < end {
		return last
	}
	// A password typed with a bare /, ? or # seems to end the host early. If the
	// later @ could end one, more than the password may go.
	at := strings.LastIndex(authority, "@")
	if plainHost().MatchString(authority[at+1:]) {
		return at
	}
	return last
}

func path(text string, hide hider) string {
	segments := strings.Split(text, "/")
	for i, segment := range segments {
		segment, matrix, ok := strings.Cut(segment, ";")
		segments[i] = longWord().ReplaceAllStringFunc(segment, func(word string) string {
			mixedCase := word != strings.ToLower(word) && !strings.ContainsAny(word, "._-")
			if mixedCase || strings.ContainsAny(word, "0123456789") {
				return hide(segmentName, word)
			}
			return word
		})
		if ok {
			segments[i] += ";" + parameters(matrix, hide)
		}
	}
	return strings.Join(segments, "/")
}

func parameters(text string, hide hider) string {
	return parameter().ReplaceAllStringFunc(text, func(one string) string { return pair(one, hide) })
}

// pair redacts name=value, or a value alone.
func pair(text string, hide hider) string {
	name, value, named := strings.Cut(text, "=")
	decoded, err := url.QueryUnescape(name)
	switch {
	case !named && plainValue().MatchString(name):
		return text
	case !named || err != nil || !plainName().MatchString(name):
		return hide(tokenName, text)
	case value != "" && strings.Trim(value, "=") == "" || value == "" && len(name) > 12:
		return hide(tokenName, text) // it may be base64, with its padding
	case !plainValue().MatchString(value) || secretParameter().MatchString(decoded) && !isCount(decoded, value):
		return name + "=" + hide(name, value)
	}
	return text
}

// isCount reports whether a parameter is one such as n=100, too short to be a secret.
func isCount(name, value string) bool { return len(name) == 1 && len(value) <= longestCount }

// Header returns a line "Name: value" without its value, unless the header is one
// that describes content.
func Header(line string) string {
	name := strings.TrimSuffix(headerName().FindString(line), ":")
	switch {
	case name == "":
		return Mark
	case plainHeader().MatchString(name) && !strings.ContainsAny(line, "\r\n"):
		return line
	}
	return name + ": " + Mark
}
