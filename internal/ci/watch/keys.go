package watch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// key is a short hash of something that a sweep can see. Two things that share one hide each other, but that is rare:
// a checkpoint holds a few thousand out of four billion.
type key [4]byte

func keyOf(parts ...any) key {
	digest := sha256.Sum256(fmt.Appendln(nil, parts...))
	return key(digest[:])
}

// keys is a set, the oldest first. As JSON it is one string.
type keys []key

func (k keys) has(one key) bool { return slices.Contains(k, one) }

func (k keys) hasAll(others keys) bool {
	return !slices.ContainsFunc(others, func(one key) bool { return !k.has(one) })
}

func (k *keys) add(newer ...key) {
	if len(newer) > 0 {
		*k = append(slices.DeleteFunc(*k, keys(newer).has), newer...)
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
