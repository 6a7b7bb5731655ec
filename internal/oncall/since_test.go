package oncall

import (
	"testing"
	"time"
)

func FuzzSince(f *testing.F) {
	for _, seed := range []string{"90m", "7d", "2026-03-02", "2026-03-02 09:30", "99999999999d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var since Since
		if since.Set(text) != nil {
			return
		}
		now := time.Date(2026, time.March, 9, 0, 0, 0, 0, time.UTC)
		if start, err := since.Start(now); err == nil && !start.IsZero() && (start.After(now) || now.Sub(start) > MaxPeriod) {
			t.Errorf("it starts at %s", start)
		}
	})
}
