package registry

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/shardline/shardline/internal/project/pyscan"
	"github.com/shardline/shardline/shards"
)

// SetEstimates returns a file's source with the est_time of some of its registrations set to new seconds,
// and no other byte changed. Tests are matched by backend and suite; one that the file does not register is an error.
func SetEstimates(src []byte, extraKeywords []string, seconds map[shards.TestID]float64) ([]byte, error) {
	f := file{module: &pyscan.Module{}}
	if err := f.module.Load(src); err != nil {
		return nil, err
	}
	registered := map[shards.TestID]registration{}
	for _, r := range f.registrations(extraKeywords) {
		registered[r.TestID] = r
	}
	var edits []registration
	for _, id := range slices.SortedFunc(maps.Keys(seconds), shards.TestID.Compare) {
		r, ok := registered[shards.TestID{Backend: id.Backend, Suite: id.Suite}]
		if !ok {
			return nil, fmt.Errorf("no valid registration for %s in suite %q", id.Backend, id.Suite)
		}
		value := seconds[id]
		if math.IsNaN(value) || math.Signbit(value) || value > maxEstimate {
			return nil, fmt.Errorf("est_time cannot be %v", value)
		}
		if r.EstTime != value {
			r.EstTime = value
			edits = append(edits, r)
		}
	}

	// From the last to the first, so that an edit moves none that is still to come.
	slices.SortFunc(edits, func(a, b registration) int { return b.estimate.Offset - a.estimate.Offset })
	out, text := bytes.Clone(src), bytes.Clone(f.module.Text)
	for _, r := range edits {
		old := r.estimate
		number := strconv.AppendFloat(nil, r.EstTime, 'f', -1, 64)
		// Decoding moves offsets, but keeps ASCII bytes in their order.
		at := nthIndex(out, old.Text[0], bytes.Count(text[:old.Offset], []byte{old.Text[0]}))
		out = slices.Replace(out, at, min(at+len(old.Text), len(out)), number...)
		text = slices.Replace(text, old.Offset, old.Offset+len(old.Text), number...)
	}
	err := f.module.Load(out)
	if err != nil || !bytes.Equal(f.module.Text, text) {
		return nil, errors.New("the file's encoding does not allow a safe edit; save it as UTF-8")
	}
	return out, nil
}

// nthIndex returns where a byte occurs after n earlier occurrences.
func nthIndex(data []byte, c byte, n int) int {
	at := -1
	for range n + 1 {
		at += 1 + bytes.IndexByte(data[at+1:], c)
	}
	return max(at, 0)
}
