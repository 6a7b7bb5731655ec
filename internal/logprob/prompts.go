package logprob

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/shardline/shardline/internal/text/textfile"
)

const maxPromptsSize = 32 << 20

// ReadPrompts returns a file's prompts, one a line. In a .jsonl file each is a JSON string, which can hold line breaks.
func ReadPrompts(path string) ([]string, error) {
	text, err := textfile.Read(path, maxPromptsSize)
	if err != nil {
		return nil, err
	}
	var prompts []string
	isJSON := strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".json") // an array's lines must not pass for prompts
	for i, prompt := range strings.Split(string(text), "\n") {
		if strings.TrimSpace(prompt) == "" {
			continue
		}
		if !utf8.ValidString(prompt) {
			return nil, fmt.Errorf("%s:%d: not valid UTF-8; save the file as UTF-8", path, i+1)
		}
		if isJSON && (!strings.HasPrefix(strings.TrimSpace(prompt), `"`) || json.Unmarshal([]byte(prompt), &prompt) != nil) {
			return nil, fmt.Errorf("%s:%d: not a JSON string; write each prompt on a line of its own, in double quotes", path, i+1)
		}
		prompts = append(prompts, prompt)
	}
	if prompts == nil {
		return nil, fmt.Errorf("%s holds no prompt", path)
	}
	return prompts, nil
}
