package pyscan

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"
)

// encodingDeclaration matches the declaration of an encoding (PEP 263), which must be on one of the first two lines.
var encodingDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)
})

// decode returns the text that CPython's tokenizer sees. That is raw itself for most files.
func decode(raw []byte) ([]byte, *Error) {
	if bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff")) {
		return nil, errorAt(0, "the file is saved as UTF-16, which Python cannot run; save it as UTF-8")
	}
	text, hasBOM := bytes.CutPrefix(raw, []byte("\ufeff"))
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	at := bytes.IndexByte(text, 0)
	if at >= 0 {
		return text, errorAt(at, "the file holds a null byte, which Python refuses; save it as UTF-8 text")
	}
	name := declaredEncoding(text)
	if name != "utf-8" {
		if hasBOM {
			return text, errorAt(0,
				"the file starts with a UTF-8 byte-order mark but declares %s; remove the declaration", name)
		}
		return transcode(text, name)
	}
	if !utf8.Valid(text) {
		return text, errorAt(firstInvalid(text), "this line is not valid UTF-8; save the file as UTF-8")
	}
	return text, nil
}

// declaredEncoding returns the IANA name of the file's encoding, for which Python has several spellings.
func declaredEncoding(text []byte) string {
	head := text[:skipComment(text, min(skipComment(text, 0)+1, len(text)))]
	if !bytes.Contains(head, []byte("coding")) {
		return "utf-8"
	}
	match := encodingDeclaration().FindSubmatch(head)
	if match == nil {
		return "utf-8"
	}
	parts := strings.FieldsFunc(strings.ToLower(string(match[1])), func(r rune) bool { return r == '-' || r == '_' })
	name := strings.Join(parts, "-")
	switch {
	case name == "utf8" || name == "utf" || strings.HasPrefix(name, "utf-8-"):
		return "utf-8"
	case name == "latin" || strings.HasPrefix(name, "latin-1-"):
		return "latin1"
	case name == "ascii":
		return "us-ascii"
	case name == "gb2312":
		return "gbk"
	case name == "shift-jis" || name == "sjis" || name == "cp932":
		return "shift_jis"
	}
	return strings.NewReplacer("latin-", "latin", "iso8859", "iso-8859", "cp125", "windows-125").Replace(name)
}

func transcode(text []byte, name string) ([]byte, *Error) {
	encoding, err := ianaindex.IANA.Encoding(name)
	if err != nil || encoding == nil {
		return text, errorAt(0,
			"the declared encoding %q is not known; save the file as UTF-8 and remove the declaration", name)
	}
	decoded, err := encoding.NewDecoder().Bytes(text)
	at := bytes.IndexRune(decoded, utf8.RuneError)
	if err != nil || at >= 0 {
		return decoded, errorAt(max(at, 0),
			"this line is not valid %s; save the file as UTF-8 and remove the declaration", name)
	}
	return decoded, nil
}

func firstInvalid(text []byte) (at int) {
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) {
			break
		}
		at += len(line)
	}
	return at
}
