// Package permissions reads CI_PERMISSIONS.json, which says what people without write access may do.
package permissions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/shards"
)

// Path is where the file stands, under the repository's root. Only the default branch's copy counts.
const Path = ".github/CI_PERMISSIONS.json"

// MaxSize is the largest file that is read, in bytes.
const MaxSize = 4 << 20

const maxCoolDownMinutes = 365 * 24 * 60

// Grant is one person's entry. The zero value allows nothing.
type Grant struct {
	TagRunCILabel   bool     `json:"can_tag_run_ci_label"`
	RerunFailedCI   bool     `json:"can_rerun_failed_ci"`
	RerunTest       bool     `json:"can_rerun_test"`
	RerunStage      bool     `json:"can_rerun_stage"`
	CoolDownMinutes *float64 `json:"cooldown_interval_minutes"`
}

// CoolDown returns how long the person waits between runs. An entry can shorten the usual time, and never lengthens it.
func (g Grant) CoolDown(usual time.Duration) time.Duration {
	if g.CoolDownMinutes == nil {
		return usual
	}
	return min(usual, time.Duration(*g.CoolDownMinutes*float64(time.Minute)))
}

// List holds the grants by login in lower case. It is nil for a repository without the file.
type List map[string]Grant

// Of returns a person's grant, whatever the letter case of the login.
func (l List) Of(login string) Grant { return l[strings.ToLower(login)] }

// Load reads the file under root. Without one, the list is nil.
func Load(root string) (List, error) {
	text, err := textfile.Read(filepath.Join(root, Path), MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return Parse(text)
}

// Check reports a file under root that cannot be read, and so grants nobody anything.
func Check(root string) []shards.Problem {
	_, err := Load(root)
	if err == nil {
		return nil
	}
	f, ok := errors.AsType[fileError](err)
	if !ok {
		f.message = err.Error()
	}
	return []shards.Problem{{File: Path, Line: f.line, Message: f.message}}
}

// fileError is a problem in the file. Its line is 0 if that is not known.
type fileError struct {
	line    int
	message string
}

func (f fileError) Error() string {
	if f.line == 0 {
		return Path + ": " + f.message
	}
	return fmt.Sprintf("%s:%d: %s", Path, f.line, f.message)
}

// Parse reads the file's bytes.
func Parse(raw []byte) (List, error) {
	text, err := textfile.Decode(raw)
	if err != nil {
		return nil, fileError{0, err.Error()}
	}
	var written map[string]Grant
	if err := json.Unmarshal(text, &written); err != nil {
		return nil, explain(err, text)
	}
	list := List{}
	for login, grant := range written {
		minutes := grant.CoolDownMinutes
		if minutes != nil && (*minutes < 0 || *minutes > maxCoolDownMinutes) {
			return nil, fileError{0, fmt.Sprintf(
				"the cooldown_interval_minutes of %q must be from 0 to %d", login, maxCoolDownMinutes)}
		}
		login = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(login), "@"))
		if _, repeated := list[login]; repeated {
			return nil, fileError{0, fmt.Sprintf("%q is listed in two spellings; keep one entry", login)}
		}
		list[login] = grant
	}
	return list, nil
}

func explain(err error, text []byte) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fileError{line(syntax.Offset), "not valid JSON: " + err.Error()}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fileError{line(wrong.Offset), "unexpected " + wrong.Value +
			`; write {"login": {"can_rerun_failed_ci": true, "cooldown_interval_minutes": 60}}`}
	}
	return fileError{0, err.Error()}
}
