package tracesum

import "testing"

func TestPlaceNamesItsPackage(t *testing.T) {
	for function, want := range map[string]string{
		"example.com/m/codec.Encode":     "codec.Encode",
		"example.com/pool/v2.(*Pool).Go": "pool.(*Pool).Go",
		"gopkg.in/yaml%2ev3.Unmarshal":   "yaml.v3.Unmarshal",
	} {
		if got := (Place{Function: function}).Name(); got != want {
			t.Errorf("%s is named %s, want %s", function, got, want)
		}
	}
}
