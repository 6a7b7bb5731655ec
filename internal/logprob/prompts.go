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
	// This covers .json too, so that the lines of an array are not taken for prompts.
	isJSON := strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".json")
	for i, prompt := range strings.Split(string(text), "\n") {
		if strings.TrimSpace(prompt) == "" {
			continue
		}
		if !utf8.ValidString(prompt) {
			return nil, fmt.Errorf("%s:%d: not valid UTF-8; save the file as UTF-8", path, i+1)
		}
		quoted := strings.HasPrefix(strings.TrimSpace(prompt), `"`)
		if isJSON && (!quoted || json.Unmarshal([]byte(prompt), &prompt) != nil) {
			return nil, fmt.Errorf("%s:%d: not a JSON string; write each prompt on a line of its own, in double quotes",
				path, i+1)
		}
		prompts = append(prompts, prompt)
	}
	if prompts == nil {
		return nil, fmt.Errorf("%s holds no prompt", path)
	}
	return prompts, nil
}
