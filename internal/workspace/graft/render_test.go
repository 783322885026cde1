package graft

import "testing"

func TestOwnNames(t *testing.T) {
	got := OwnNames("p/a_test_graft_test.go:3: from b_test_graftxx_test.go, not c_graft_test.go")
	if want := "p/a_test.go:3: from b_test.go, not c_graft_test.go"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
