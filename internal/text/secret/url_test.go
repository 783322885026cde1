package secret

import (
	"cmp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestURL(t *testing.T) {
	for text, want := range map[string]string{
		"http://localhost:8080/label_object?object_id=7&sort=name&n=100&debug": "",
		"http://[::1]:80/@me/a-long-and-quite-ordinary-name":                   "",
		"https://me:pw@a.test/x":                             "https://*@a.test/x",
		"https://token@a.test":                               "https://*@a.test",
		"me:p@ss@proxy.test:3128":                            "*@proxy.test:3128",
		"http://me:p/w#d@a.test/":                            "http://*@a.test/",
		"http://me:12/w@a.test/":                             "http://*@a.test/",
		"http://me:pw@a.test/?to=a@b&key=abc":                "http://*@a.test/?to=*&key=*",
		"http://a.test/?api_key=abc&PIN=1234;k=word":         "http://a.test/?api_key=*&PIN=*;k=*",
		"http://a.test/?%74oken=abc&odd=S3cr3t":              "http://a.test/?%74oken=*&odd=*",
		"http://a.test/?next=http://me:pw@b.test":            "http://a.test/?next=*",
		"http://a.test/?c2VjcmV0MTIzNA==&Zm9v1":              "http://a.test/?*&*",
		"http://a.test/#access_token=abc":                    "http://a.test/",
		"http://a.test/hooks/T0/aB3dE5gH7jK9mN1pQ3sT5v/send": "http://a.test/hooks/T0/*/send",
		"http://a.test/cart;jsessionid=abc":                  "http://a.test/cart;jsessionid=*",
	} {
		if got := strings.ReplaceAll(URL(text), Mark, "*"); got != cmp.Or(want, text) {
			t.Errorf("%s: got %s, want %s", text, got, cmp.Or(want, text))
		}
	}
}

// No character that a password is typed with lets any of it through.
func TestAnyPassword(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[0-9]{0,2}[ZQ/?#@:%&=\]]{1,8}`).Draw(t, "password")
		if got := URL("http://me:" + password + "@a.test/path"); strings.ContainsAny(got, "ZQ") {
			t.Errorf("got %s", got)
		}
	})
}

func TestHeader(t *testing.T) {
	for line, want := range map[string]string{
		"accept: text/html":       "accept: text/html",
		"Authorization: Bearer x": "Authorization: *",
		"X-Anything:x":            "X-Anything: *",
		"Accept: a\r\nCookie: x":  "Accept: *",
		"Bearer x":                "*",
	} {
		if got := strings.ReplaceAll(Header(line), Mark, "*"); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
