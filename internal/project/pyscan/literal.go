package pyscan

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/runenames"
)

// ErrNotLiteral means that only running the code would tell its value.
var ErrNotLiteral = errors.New("not a literal")

// Literal returns the value of a constant: a string, a float64, a bool, or nil for None.
// As in Python's syntax tree, a number with a sign and an f-string are not constants.
func (c Code) Literal() (any, error) {
	c = c.Unwrap()
	switch {
	case c.Is("None"):
		return nil, nil
	case c.Is("True"), c.Is("False"):
		return c.Is("True"), nil
	case len(c) == 1 && c[0].Kind == Number:
		return parseNumber(c[0].Text)
	case len(c) == 0 || slices.ContainsFunc(c, func(t Token) bool { return t.Kind != String }):
		return nil, ErrNotLiteral
	}
	var value strings.Builder
	for _, token := range c {
		if err := unquote(&value, token.Text); err != nil {
			return nil, err
		}
	}
	return value.String(), nil
}

var (
	integerSyntax = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^([1-9](_?\d)*|0(_?0)*|0x(_?[\da-f])+|0o(_?[0-7])+|0b(_?[01])+)$`)
	})
	floatSyntax = sync.OnceValue(func() *regexp.Regexp {
		const digits, exponent = `\d(_?\d)*`, `[eE][-+]?\d(_?\d)*`
		return regexp.MustCompile(`^(((` + digits + `)?\.` + digits + `|` + digits + `\.)(` + exponent + `)?|` +
			digits + exponent + `)$`)
	})
)

// maxDigits is CPython's own limit on a decimal integer.
const maxDigits = 4300

// parseNumber returns infinity for a number that no float can hold.
func parseNumber(text string) (float64, error) {
	plain, err := strconv.ParseUint(text, 10, 64)
	if err == nil && text[0] != '0' {
		return float64(plain), nil
	}
	switch {
	case len(text) > maxDigits:
		return math.Inf(1), nil
	case integerSyntax().MatchString(text):
		integer, _ := new(big.Int).SetString(text, 0)
		value, _ := integer.Float64()
		return value, nil
	case floatSyntax().MatchString(text):
		value, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		return value, nil
	}
	return 0, fmt.Errorf("%s is not a real number to Python; write one such as 120, with no unit and no leading zero",
		text)
}

func unquote(value *strings.Builder, text string) error {
	start := strings.IndexAny(text, `"'`)
	q := quotingAt([]byte(text), start)
	body := text[start+q.width : len(text)-q.width]
	switch {
	case q.formatted:
		return fmt.Errorf("an f-string or t-string is not a literal; remove the prefix %s", text[:start])
	case q.bytes:
		return fmt.Errorf("bytes are not text; remove the prefix %s", text[:start])
	case q.raw:
		value.WriteString(body)
		return nil
	}
	for {
		plain, escape, found := strings.Cut(body, `\`)
		value.WriteString(plain)
		if !found {
			return nil
		}
		meaning, length, err := unescape(escape)
		if err != nil {
			return err
		}
		value.WriteString(meaning)
		body = escape[length:]
	}
}

// unescape returns the meaning of what follows a backslash, and how many bytes of it belong to the escape.
func unescape(text string) (meaning string, length int, err error) {
	letter := text[0]
	i := strings.IndexByte(`\'"abfnrtv`, letter)
	if i >= 0 {
		return "\\'\"\a\b\f\n\r\t\v"[i : i+1], 1, nil
	}
	i = strings.IndexByte("xuU", letter)
	if i >= 0 {
		digits := 2 << i // 2, 4 or 8
		code, err := strconv.ParseUint(text[1:min(1+digits, len(text))], 16, 32)
		if err != nil || len(text) <= digits || code > unicode.MaxRune {
			return "", 0, fmt.Errorf(`\%c needs the %d hexadecimal digits of a character; write \\ for a backslash`,
				letter, digits)
		}
		return string(rune(code)), 1 + digits, nil
	}
	switch {
	case letter == '\n':
		return "", 1, nil
	case letter == 'N':
		name, _, closed := strings.Cut(text[1:], "}")
		name, opened := strings.CutPrefix(name, "{")
		r, known := runesByName()[strings.ToUpper(name)]
		if known && opened && closed {
			return string(r), len("N{}") + len(name), nil
		}
		return "", 0, errors.New(
			`\N needs the Unicode name of a character in braces, and not an alias; write the character itself`)
	case '0' <= letter && letter <= '7':
		var code rune
		for ; length < min(3, len(text)) && '0' <= text[length] && text[length] <= '7'; length++ {
			code = code*8 + rune(text[length]-'0')
		}
		return string(code), length, nil
	}
	return `\`, 0, nil
}

var runesByName = sync.OnceValue(func() map[string]rune {
	runes := map[string]rune{}
	for r := range rune(0xE01F0) { // the rest is for private use
		name := runenames.Name(r)
		if name != "" && name[0] != '<' {
			runes[name] = r
		}
	}
	return runes
})
