package action

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/runner/proc"
	"github.com/shardline/shardline/internal/text/textfile"
)

const maxEnvSize = 4 << 20

// exportedEnv returns what a script exported, with what it wrote to GITHUB_ENV and GITHUB_PATH.
func exportedEnv(files string, before []string) []string {
	env := slices.Clone(before) // a script that ends in exec saves nothing
	saved, err := os.ReadFile(filepath.Join(files, "exported"))
	if err == nil && len(saved) > 0 {
		env = slices.DeleteFunc(strings.Split(string(saved), "\x00"), func(pair string) bool {
			return pair == "" || strings.HasPrefix(pair, "GITHUB_ENV=") || strings.HasPrefix(pair, "GITHUB_PATH=")
		})
	}
	assignments, _ := textfile.Read(filepath.Join(files, "env"), maxEnvSize) // most scripts write neither file
	env = append(env, parseEnvFile(string(assignments))...)
	path, _ := proc.LookupEnv(env, "PATH")
	folders, _ := textfile.Read(filepath.Join(files, "path"), maxEnvSize)
	for folder := range strings.FieldsFuncSeq(string(folders), func(r rune) bool { return r == '\n' }) {
		path = folder + ":" + path
	}
	return append(env, "PATH="+path)
}

// parseEnvFile reads lines of NAME=value, and values of several lines between NAME<<WORD and WORD.
func parseEnvFile(text string) (env []string) {
	for lines := strings.Split(text, "\n"); len(lines) > 0; lines = lines[1:] {
		name, word, found := strings.Cut(lines[0], "<<")
		if found && !strings.Contains(name, "=") {
			end := 1 + slices.Index(lines[1:], word)
			if end == 0 {
				break // the value was never closed
			}
			env = append(env, name+"="+strings.Join(lines[1:end], "\n"))
			lines = lines[end:]
		} else if strings.Contains(lines[0], "=") {
			env = append(env, lines[0])
		}
	}
	return env
}
