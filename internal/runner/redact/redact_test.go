package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

func stream(secrets Secrets, text string, size int) (out string, mostHeld int) {
	var b strings.Builder
	w := secrets.Writer(&b)
	for chunk := range slices.Chunk([]byte(text), size) {
		_, _ = w.Write(chunk)
		mostHeld = max(mostHeld, len(w.held))
	}
	_ = w.Flush()
	return b.String(), mostHeld
}

func TestSpellingsAreMaskedHoweverTheyAreWritten(t *testing.T) {
	secrets := Of([]string{`A=p@ss "w/rd"<`, "B=first-line\r\nsecond-line\n", "C=true", "D=not-a-secret", "E=first-line-longer"}, []string{"A", "B", "C", "E"})
	for text, want := range map[string]string{
		`x p@ss "w/rd"< y`:                   "x *** y",
		`{"k": "p@ss \"w/rd\"<"}`:            `{"k": "***"}`,
		"?k=p%40ss+%22w%2Frd%22%3C":          "?k=***",
		"second-line first-line-longer firs": "*** *** firs",
		"true not-a-secret":                  "true not-a-secret",
	} {
		for size := 1; size <= len(text); size++ {
			if got, _ := stream(secrets, text, size); got != want || secrets.Text(text) != want {
				t.Errorf("%q in writes of %d: %q, want %q", text, size, got, want)
			}
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if got := secrets.Text(base64.StdEncoding.EncodeToString([]byte(user + "second-line"))); !strings.Contains(got, mask) {
			t.Errorf("base64 after %q: %s", user, got)
		}
	}
}

func FuzzWriter(f *testing.F) {
	f.Add("aaaaaa", strings.Repeat("a", 500), uint8(1))
	f.Add("abcabd", "abcabcabdabcab", uint8(4))
	f.Fuzz(func(t *testing.T, secret, text string, size uint8) {
		secrets := Of([]string{"S=" + secret}, []string{"S"})
		if len(secrets.spellings) == 0 || strings.ContainsAny(secret, "*\n") {
			return
		}
		got, held := stream(secrets, text+secret+text, int(size)+1)
		if strings.Contains(got, strings.TrimSpace(secret)) || held > 3*len(secrets.spellings[0]) {
			t.Errorf("wrote %q, and held %d bytes", got, held)
		}
	})
}
