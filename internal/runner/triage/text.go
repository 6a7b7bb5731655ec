package triage

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
)

const maxRunes = 400

// plain makes output fit to show: valid UTF-8 of bounded length, with nothing that controls a terminal.
func plain(s string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return -1
		}
		return r
	}, s))
	if len(runes) > maxRunes {
		runes = append(runes[:maxRunes-1], '…')
	}
	return string(runes)
}

// variableParts are the parts of an error that differ between two runs, and what replaces them, in order.
// Other whole numbers stay: they are error codes, statuses and shapes.
var variableParts = []struct {
	*pattern
	with string
}{
	{newPattern(`\d{4}-\d\d-\d\d[-T ]?|\d\d:\d\d:\d\d[.,\d]*`), ""},
	{newPattern(`(^|[\s'"(=:])/(?:[^\s/'"]+/)+`), "$1"}, // a path keeps its last part
	{newPattern(`\btmp[\w-]{6,}|\btmp\.\w+|\bpytest-\d+`), "tmp"},
	{newPattern(`(?i)0x[0-9a-f]{8,}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|` +
		`\b[0-9a-f]{12,}\b|\b[0-9a-f]{3,8}:[0-9a-f]{2}:[0-9a-f]{2}\b`), "#"},
	{newPattern(`(?i)(\.(?:py|cc|cpp|cu|h|ts)|localhost|\d\.\d+):\d+|('[\d.]+'|'localhost'), \d+`), "$1$2"},
	{newPattern(`(?i)(\b|_)(p?pid|tid|process|thread|port|line|rank|rankid|` +
		`device|deviceid|gpu|npu|cuda|worker|seqnum|[tdpe]p)[ =:_\[(]*\d+`), "$2"},
	{newPattern(`\(\d+,\w*\)|\[\d{3,}(?:,\d+)?\]`), ""}, // process ids in Ascend's logs
	{newPattern(`(?i)-?\d+(?:\.\d+)+(?:e[-+]?\d+)?|-?\b\d+e[-+]\d+`), "#"},
	{newPattern(`(?i)(?:\b\d+|#) ?(?:[kmgt]i?b|bytes|[mnu]?s|(?:milli)?seconds|%)(\W|$)`), "#$1"},
	{newPattern(`\b\d+( not (?:less|greater) than| [<>]=? )`), "#$1"},
}

// signature is a short digest of an error, the same wherever and whenever it happens.
func signature(parts []string) string {
	text := strings.Join(parts, "\n")
	for _, a := range variableParts {
		text = a.regexp().ReplaceAllString(text, a.with)
	}
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:6])
}
