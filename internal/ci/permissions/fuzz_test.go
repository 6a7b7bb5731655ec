package permissions

import (
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte("\xef\xbb\xbf" + `{" @Ann": {"can_rerun_test": true, "cooldown_interval_minutes": 1e3}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		list, err := Parse(text)
		if err != nil && list != nil {
			t.Error("a damaged file grants something")
		}
		for _, grant := range list {
			if wait := grant.CoolDown(time.Hour); wait < 0 || wait > time.Hour {
				t.Errorf("a cool-down of %s", wait)
			}
		}
	})
}
