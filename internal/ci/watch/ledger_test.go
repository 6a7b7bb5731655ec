package watch

import (
	"strings"
	"testing"
)

func FuzzLedger(f *testing.F) {
	f.Add(`{"version": 1, "serial": 2, "seen": "AAAAAAEC", "busy": {"7": 1}, "due": {"7": -1}, "restarts": {"9": {"attempt": 2}}}`)
	f.Fuzz(func(t *testing.T, hidden string) {
		l, found := ledgerIn(marker + ledgerOpens + hidden + ledgerCloses)
		if !found || len(hidden) > maxLedger/2 {
			return
		}
		written := l.hidden()
		if again, found := ledgerIn(marker + written); found && again.hidden() != written || strings.Count(written, "-->") != 1 {
			t.Errorf("%s comes back as %+v", written, again)
		}
	})
}
