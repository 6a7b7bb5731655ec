package watch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	ledgerVersion = 1
	ledgerOpens   = "\n<!-- shardline:ledger "
	ledgerCloses  = " -->"
	// maxSeen keeps the ledger small. What is forgotten costs one more visit.
	maxSeen = 1500
)

// ledger is what one sweep tells the next, so that it need not look at everything again. It rides, hidden, on the
// CI States comment that was written last. It only saves requests: every action is decided from GitHub's own state.
type ledger struct {
	Version int `json:"version"`
	// Serial is higher in a later ledger.
	Serial int `json:"serial"`
	// Searched is when a sweep last saw every run that may need anything.
	Searched time.Time `json:"searched,omitzero"`
	// Seen holds the attempts and commands that have been dealt with, and Gates the gates that looked open.
	Seen  keys `json:"seen,omitempty"`
	Gates keys `json:"gates,omitempty"`
	// Busy sums up, by pull request, the attempts that had not ended.
	Busy map[int]uint32 `json:"busy,omitempty"`
	// Due holds the pull requests to come back to, each with the time in Unix seconds, or with a value such as heldBack.
	Due map[int]int64 `json:"due,omitempty"`
	// Restarts are the re-dispatches that the brake counts, by run.
	Restarts map[int64]restart `json:"restarts,omitempty"`
}

// The values of [ledger.Due] that are no time.
const (
	nextSweep  = 0
	heldBack   = -1             // as soon as the brake has room
	afterPause = math.MaxUint32 // however many wait for that, a sweep reads the pause issue once
)

func newLedger() ledger {
	return ledger{Version: ledgerVersion, Busy: map[int]uint32{}, Due: map[int]int64{}, Restarts: map[int64]restart{}}
}

// awaited returns the pull requests that the next sweep has to look for.
func (l ledger) awaited() []int {
	return slices.AppendSeq(slices.Collect(maps.Keys(l.Busy)), maps.Keys(l.Due))
}

// splitComment takes a CI States comment apart into its text and its hidden end.
func splitComment(body string) (text, hidden string) {
	body = strings.ReplaceAll(body, "\r\n", "\n") // as an edit in the browser leaves it
	text, _, _ = strings.Cut(body, ledgerOpens)
	return text, body[len(text):]
}

// ledgerIn is false if a comment has no ledger that this release reads.
func ledgerIn(body string) (l ledger, found bool) {
	_, hidden := splitComment(body)
	hidden, _, _ = strings.Cut(strings.TrimPrefix(hidden, ledgerOpens), ledgerCloses)
	return l, json.Unmarshal([]byte(hidden), &l) == nil && l.Version == ledgerVersion
}

// hidden returns the hidden end of a comment. If that would pass maxLedger, it forgets what costs only visits.
func (l ledger) hidden() string {
	text, _ := json.Marshal(l) // it holds only numbers, bytes and times
	if len(ledgerOpens)+len(text)+len(ledgerCloses) > maxLedger {
		text, _ = json.Marshal(ledger{Version: l.Version, Serial: l.Serial, Restarts: l.Restarts})
	}
	return ledgerOpens + string(text) + ledgerCloses
}

// addsTo reports whether a sweep that read the older ledger would miss something, or do something again.
func (l ledger) addsTo(older ledger) bool {
	return !older.Seen.holdAll(l.Seen) || !older.Gates.holdAll(l.Gates) || !l.Gates.holdAll(older.Gates) ||
		!maps.Equal(l.Busy, older.Busy) || !maps.Equal(l.Due, older.Due) || !maps.Equal(l.Restarts, older.Restarts)
}

// key stands for something that a sweep can see. Two things that share one hide each other, which is as good as
// never: a ledger holds a few thousand out of four billion.
type key [4]byte

func keyOf(parts ...any) key {
	digest := sha256.Sum256(fmt.Appendln(nil, parts...))
	return key(digest[:])
}

// keys is a set, the oldest first. As JSON it is one string.
type keys []key

func (k keys) hold(one key) bool { return slices.Contains(k, one) }

func (k keys) holdAll(others keys) bool {
	return !slices.ContainsFunc(others, func(one key) bool { return !k.hold(one) })
}

func (k *keys) add(newer ...key) {
	if len(newer) > 0 {
		*k = append(slices.DeleteFunc(*k, keys(newer).hold), newer...)
	}
}

func (k keys) MarshalJSON() ([]byte, error) {
	var packed []byte
	for _, one := range k {
		packed = append(packed, one[:]...)
	}
	return json.Marshal(packed)
}

func (k *keys) UnmarshalJSON(text []byte) error {
	var packed []byte
	err := json.Unmarshal(text, &packed)
	for ; len(packed) >= len(key{}); packed = packed[len(key{}):] {
		*k = append(*k, key(packed))
	}
	return err
}
