package gate_test

import (
	"testing"

	"github.com/shardline/shardline/internal/ci/gate"
)

func TestMinBase(t *testing.T) {
	for body, want := range map[string]string{
		"MIN_BASE_SHA: abc1234":                                  "abc1234",
		"Notes\r\n  `min_base_sha` = `ABC1234` since Monday\r\n": "abc1234",
		"MIN_BASE_SHA: abc1234\r\nMIN_BASE_SHA: def5678":         "abc1234",
		"MIN_BASE_SHA: <sha>\nMIN_BASE_SHA: def5678":             "",
		"MIN_BASE_SHA:\nabc1234":                                 "",
		"MIN_BASE_SHA: abc12":                                    "",
		"MIN_BASE_SHA: ../../main":                               "",
		"Add MIN_BASE_SHA: abc1234 to demand it":                 "",
	} {
		if got := gate.MinBase(body); got != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
		demanding := gate.WithMinBase(body, "0123456")
		if gate.MinBase(demanding) != "0123456" || gate.MinBase(gate.WithMinBase(demanding, "")) != "" {
			t.Errorf("%q became %q", body, demanding)
		}
	}
	if got, want := gate.WithMinBase("MIN_BASE_SHA: abc1234\n\nRead this.\n", ""), "Read this.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
