package secret

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func starred(text string) string { return strings.ReplaceAll(text, Mark, "*") }

// Each command line is tare's arguments, divided by |.
func TestCommandLines(t *testing.T) {
	for _, c := range [][2]string{
		{"-head-env|API_TOKEN=dummy-value-1", "-head-env|API_TOKEN=*"},
		{"-head-env=PIN=1234|-base-env|PIN=5678", "-head-env=PIN=*|-base-env|PIN=*2"},
		{"-head-env|TOKEN=1 GOGC=400", "-head-env|TOKEN=* GOGC=400"},
		{"-head-env|PGPASSWORD=two words", "-head-env|PGPASSWORD=*"},
		{"-head-env|odd=hunter2", "-head-env|odd=*"},
		{"-head-env|DB=postgres://me:pw@db/x?sslmode=disable", "-head-env|DB=postgres://*@db/x?sslmode=disable"},
		{"-head-env|GOFLAGS=-ldflags=-X=main.apiKey=abc", "-head-env|GOFLAGS=-ldflags=-X=main.apiKey=*"},
		{`-head-flags|-ldflags='-s -X "a.b/c.Token=x y"'`, `-head-flags|-ldflags='-s -X "a.b/c.Token=*"'`},
		{"-head-flags=-ldflags=-X main.token=abc", "-head-flags=-ldflags=-X main.token=*"},
		{"-args|-password=x|-v|--token|y|-apiToken|-a1|-n=10", "-args|-password=*|-v|--token|*|-apiToken|*|-n=10"},
		{"-args|-dsn|me:pw@tcp(db:3306)/x", "-args|-dsn|me:*@tcp(db:3306)/x"},
		{"-args|ghp_0123456789abcdefghij", "-args|*"},
		{`-args|{"user":"me","password":"x"}|a=1&secret=b`, `-args|{"user":"me","password":"*"}|a=1&secret=*`},
		{`-exec|curl -H 'Authorization: Bearer x' -H "X-Odd: a-b" -u me:x h`,
			`-exec|curl -H 'Authorization: *' -H "X-Odd: *" -u * h`},
		{`-exec|sh -c "TOKEN=a prog --secret 'b' -n 1"`, `-exec|sh -c "TOKEN=* prog --secret '*' -n 1"`},
		{"-exec|get http://h/?token=a|-exec|get http://h/?token=b",
			"-exec|get http://h/?token=*|-exec|get http://h/?token=*2"},
		{"-prepare|gen --api-key=abc out", "-prepare|gen --api-key=* out"},
		{"-note|see https://me:pw@h/", "-note|see https://*@h/"},

		{"-head-env|GOGC=400|-head-env|GOMEMLIMIT=1GiB|-head-env|GODEBUG=madvdontneed=1,gctrace=0"},
		{"-head-env|CODEC=streamBuffered|-head-env|PKG=example.com/m/v2"},
		{"-head-env|MODE=fast|-head-env|HASH=sha256|-head-env|DATA=testdata/big.json|-head-env|ADDR=:8080"},
		{"-head-flags|-gcflags=all=-d=ssa/check_bce -ldflags=-X=main.version=1.2.3-rc1 -tags=purego"},
		{"-args|-n=10|-keys=100000|-key-size|4096|-max-tokens=5000|-auth=false|-pass=2|-token-file=/run/t"},
		{"-args|-test.benchtime=1s|-password-stdin|-input|big-2.txt|-u|1000:1000|auth:8080"},
		{"-bench|Get/key=abcdef1|-note|token: faster|token=old.txt"},
		{"-exec|curl -H 'Accept: text/html' http://localhost:8080/x?n=10&sort=name"},
	} {
		words, want := strings.Split(c[0], "|"), c[1]
		if want == "" {
			want = c[0]
		}
		var s Set
		s.AddCommand(words)
		hidden := s.Words(words)
		if got := starred(strings.Join(hidden, "|")); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		var again Set
		again.AddCommand(hidden)
		if twice := again.Words(hidden); !slices.Equal(twice, hidden) {
			t.Errorf("hiding %q again gave %q", hidden, twice)
		}
	}
}

func TestRepeatedValues(t *testing.T) {
	const harmless = "origin/release-1 in /home/me is true"
	var s Set
	s.AddInherited([]string{
		"API_TOKEN=s3cr3t/value+x", "PGPASSWORD=postgres", "PIN=1234", "ODD=odd-value-1",
		"KEY_PEM=first-line-1\nsecond-line-2",
		"BASE=origin/release-1", "DB_PW=x7Qz", "HOME=/home/me", "CI=true",
		"WANT=0123456789abcdef0123456789abcdef01234567",
	}, []string{"-base", "origin/release-1"})
	for _, c := range []struct{ text, asText, asOutput string }{
		{"bad key s3cr3t/value+x.", "bad key *.", "bad key *."},
		{"q=s3cr3t%2Fvalue%2Bx", "q=*", "q=*"},
		{"cut s3cr3t/val...", "cut *...", "cut *..."},
		{"got first-line-1\n    second-line-2", "got *\n    *", "got *\n    *"},
		{"cannot use odd-value-1", "cannot use *", "cannot use *"},
		{"wrong: x7Qz", "wrong: *", "wrong: *"},
		{"wrong: postgres", "wrong: *", "wrong: *"},
		{"example.com/m/postgres", "example.com/m/postgres", "example.com/m/*"},
		{"PIN=1234 1234 12345 0.1234", "PIN=* 1234 12345 0.1234", "PIN=* * 12345 0.1234"},
		{"get http://me:pw@h/, and", "get http://me:pw@h/, and", "get http://*@h/, and"},
		{"at 0123456789abcdef0123456789abcdef01234567", "at 0123456789abcdef0123456789abcdef01234567", "at *"},
		{harmless, harmless, harmless},
	} {
		if got := starred(s.Text(c.text)); got != c.asText {
			t.Errorf("as text, got %q, want %q", got, c.asText)
		}
		if got := starred(s.Output(c.text)); got != c.asOutput {
			t.Errorf("as output, got %q, want %q", got, c.asOutput)
		}
	}
}

func TestJSONKeepsKeysAndNumbers(t *testing.T) {
	var s Set
	s.AddEnv([]string{"A_TOKEN=100", "B_TOKEN=verdict", `C_TOKEN=a"b\c<d>`, "D_TOKEN=worse"})
	s.AddWords([]string{"--token", "1"})
	report := func(env, token, output string) string {
		data, _ := json.MarshalIndent(map[string]any{
			"n": 100, "verdict": "worse", "benchmark": "Sum/n=100", "env": env,
			"args": []string{"--token", token, "-n", "1"}, "output": output,
		}, "", " ")
		return string(data)
	}
	got := string(s.JSON([]byte(report("A_TOKEN=100", "1", `100 a"b\c<d>`))))
	if want := report("A_TOKEN="+Mark, Mark, Mark+" "+Mark); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFieldsLeavesSharedListsAlone(t *testing.T) {
	env := []string{"TOKEN=abc"}
	var s Set
	s.AddEnv(env)
	v := struct{ Sides []struct{ Env []string } }{[]struct{ Env []string }{{env}}}
	s.Fields(&v)
	if v.Sides[0].Env[0] != "TOKEN="+Mark || env[0] != "TOKEN=abc" {
		t.Errorf("the field holds %q, and the list that it shared %q", v.Sides[0].Env, env)
	}
}

// No quoting around a secret, and no character in it, lets it through.
func TestAnySecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := "Z" + rapid.StringMatching(`[ZQ/?#@:%&=,'" \\\n.-]{0,8}`).Draw(t, "value") + "Q"
		other := rapid.StringMatching(`[a-c'" =:-]{0,12}`).Draw(t, "other")
		words := []string{"-head-env", "A_TOKEN=" + value, "-exec", other,
			"-args", "--password", value, "-secret=" + value}
		var s Set
		s.AddCommand(words)
		s.AddEnv(words[1:2])
		if got := strings.Join(s.Words(words), " "); strings.ContainsAny(got, "ZQ") {
			t.Errorf("got %s", got)
		}
	})
}
