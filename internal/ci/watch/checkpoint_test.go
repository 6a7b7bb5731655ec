package watch

import (
	"strings"
	"testing"
)

func FuzzCheckpoint(f *testing.F) {
	f.Add(`{"version": 1, "serial": 2, "seen": "AAAAAAEC", "busy": {"7": 1}, "due": {"7": -1}, "restarts": {"9": {"attempt": 2}}}`)
	f.Add(`{"version": 1, "revisit": {"next": [7], "room": [7, 8], "-->": null}, "revisit_at": {"7": 1800000000}}`)
	f.Fuzz(func(t *testing.T, hidden string) {
		l, found := checkpointIn(marker + checkpointPrefix + hidden + checkpointSuffix)
		if !found || len(hidden) > maxCheckpoint/2 {
			return
		}
		written := l.hidden()
		if again, found := checkpointIn(marker + written); found && again.hidden() != written || strings.Count(written, "-->") != 1 {
			t.Errorf("%s comes back as %+v", written, again)
		}
	})
}
