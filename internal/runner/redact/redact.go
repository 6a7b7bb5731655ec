// Package redact keeps secrets out of what is stored. GitHub masks them in a job's log, and never in an artifact.
package redact

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"
)

const (
	mask = "***"
	// Masking shorter values, such as "1" or "true", would spoil the output that a test is judged by.
	shortest = 6
)

// Secrets holds the spellings of some secrets, the longest first. The zero value hides nothing.
type Secrets struct{ spellings [][]byte }

// Of returns the secrets that the named variables of env hold. Each line of a value is one: as it is, and as
// it stands in JSON, a URL or base64.
func Of(env, names []string) Secrets {
	var all []string
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains(names, name) {
			for line := range strings.Lines(value) {
				all = append(all, spellings(strings.TrimSpace(line))...)
			}
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var s Secrets
	for _, spelling := range slices.Compact(all) {
		s.spellings = append(s.spellings, []byte(spelling))
	}
	return s
}

func spellings(secret string) []string {
	if len(secret) < shortest {
		return nil
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(secret) // a Builder takes everything
	inJSON := quoted.String()[1 : quoted.Len()-len("\"\n")]
	all := []string{secret, inJSON, url.QueryEscape(secret), url.PathEscape(secret)}
	// Base64 takes three bytes at a time, from wherever the text round the secret begins, as in "user:secret".
	for skip := range 3 {
		rest := secret[skip:]
		if len(rest) >= shortest {
			all = append(all, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
		}
	}
	return all
}

// Text returns text with the secrets masked.
func (s Secrets) Text(text string) string { return string(s.masked([]byte(text))) }

func (s Secrets) masked(text []byte) []byte {
	for _, spelling := range s.spellings {
		if bytes.Contains(text, spelling) {
			text = bytes.ReplaceAll(text, spelling, []byte(mask))
		}
	}
	return text
}

// safeCut returns how much of text can go out without splitting a secret, whatever follows.
func (s Secrets) safeCut(text []byte) int {
	cut := len(text)
	for moved := true; moved; {
		moved = false
		for _, spelling := range s.spellings {
			for at := max(0, cut-len(spelling)+1); at < cut; at++ {
				n := min(len(spelling), len(text)-at)
				if bytes.Equal(text[at:at+n], spelling[:n]) {
					cut = at
					moved = true
				}
			}
		}
	}
	return cut
}

// Writer masks secrets in a stream, also those that two writes share.
type Writer struct {
	secrets Secrets
	to      io.Writer
	held    []byte
}

// Writer returns a writer that holds back only what may be the start of a secret, until [Writer.Flush].
func (s Secrets) Writer(to io.Writer) *Writer { return &Writer{secrets: s, to: to} }

func (w *Writer) Write(p []byte) (int, error) {
	if len(w.secrets.spellings) == 0 {
		return w.to.Write(p)
	}
	text := append(w.held, p...)
	cut := w.secrets.safeCut(text)
	// A secret that overlaps itself, as "aaaaaa" does, must not make the held text grow for ever.
	if len(text)-cut > 2*len(w.secrets.spellings[0]) {
		text = w.secrets.masked(text)
		cut = w.secrets.safeCut(text)
	}
	_, err := w.to.Write(w.secrets.masked(text[:cut]))
	w.held = append(w.held[:0], text[cut:]...)
	return len(p), err
}

// Flush writes what is held back.
func (w *Writer) Flush() error {
	_, err := w.to.Write(w.secrets.masked(w.held))
	w.held = nil
	return err
}
