package logprob

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/shardline/shardline/internal/text/textfile"
)

const maxFileSize = 128 << 20

// Read returns the completions in a file of saved responses: one, an array, or JSON Lines of either.
func Read(path string) ([]Completion, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	completions, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return completions, nil
}

func parse(text []byte) ([]Completion, error) {
	text = quoteNonFinite(text)
	var all []Completion
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		rest := bytes.TrimSpace(text[decoder.InputOffset():])
		start := len(bytes.TrimRight(text, " \t\r\n")) - len(rest)
		decode := decodeResponse
		if bytes.HasPrefix(rest, []byte("[")) {
			decode = decodeArray
		}
		completions, err := decode(decoder)
		switch {
		case errors.Is(err, io.EOF) && len(all) == 0:
			return nil, errors.New("holds no response")
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil:
			line := 1 + bytes.Count(text[:max(0, start)], []byte("\n"))
			return nil, fmt.Errorf("the value that starts on line %d: %w", line, err)
		}
		all = append(all, completions...)
	}
}

// decodeArray takes one response at a time, so that a large array of something else is refused at its first item.
func decodeArray(decoder *json.Decoder) (all []Completion, err error) {
	_, err = decoder.Token()
	for err == nil && decoder.More() {
		var completions []Completion
		completions, err = decodeResponse(decoder)
		all = append(all, completions...)
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return all, err
}

func decodeResponse(decoder *json.Decoder) ([]Completion, error) {
	var r response
	err := decoder.Decode(&r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("not a response of a known shape: unexpected %s at %q",
			wrong.Value, strings.ToLower(wrong.Field))
	}
	if err != nil {
		return nil, err
	}
	return r.completions()
}

// quoteNonFinite makes strings of the words that Python's json writes for numbers that JSON lacks.
func quoteNonFinite(text []byte) []byte {
	var quoted []byte
	done := 0
	inString := false
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
				if bytes.HasPrefix(text[i:], []byte(word)) {
					quoted = fmt.Appendf(quoted, "%s%q", text[done:i], word)
					done = i + len(word)
					i = done - 1
					break
				}
			}
		}
	}
	if quoted == nil {
		return text
	}
	return append(quoted, text[done:]...)
}
