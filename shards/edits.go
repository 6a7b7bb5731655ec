package shards

// Edits are a checkout's uncommitted edits, as digests. The zero value is a clean checkout.
type Edits struct {
	// Shared covers the edits that may affect any test.
	Shared string
	// Own covers, by path, each edited test file that no other file uses.
	Own map[string]string
}

// Of returns the digest of the edits that may affect a test, or "" if there are none.
func (e Edits) Of(id TestID) string {
	return e.Shared + e.Own[id.Path()]
}

// IsZero reports whether there are no edits.
func (e Edits) IsZero() bool {
	return e.Shared == "" && len(e.Own) == 0
}
