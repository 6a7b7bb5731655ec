package chatops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/permissions"
)

// A right is needed for a command. Write access gives them all.
type right int

const (
	toTag right = iota
	toRerun
	toRunTests
)

// granted reports whether a person has the right even without write access.
func (r right) granted(login string, grant permissions.Grant, pull github.PullRequest) bool {
	author := strings.EqualFold(login, pull.Author.Login)
	switch r {
	case toTag:
		return grant.TagRunCILabel
	case toRerun:
		return grant.RerunFailedCI || author
	default:
		return !pull.Fork && (grant.RerunTest || grant.RerunStage || author)
	}
}

func (r right) refusal(pull github.PullRequest) string {
	const ask = " in `" + permissions.Path + "`. Ask someone who has that permission."
	switch {
	case r == toTag:
		return "You are not allowed to add CI labels: that takes write access, or `can_tag_run_ci_label`" + ask
	case r == toRerun:
		return "You are not allowed to re-run or cancel CI here: others than the author need write access, or `can_rerun_failed_ci`" + ask
	case pull.Fork:
		return "You are not allowed to run single tests of a fork: that takes write access. Ask a maintainer."
	default:
		return "You are not allowed to run single tests here: others than the author need write access, or `can_rerun_test`" + ask
	}
}

// has asks GitHub at most once, and only where the permissions file and authorship do not settle it.
func (t *task) has(ctx context.Context, r right) (bool, error) {
	if r.granted(t.login, t.grants.Of(t.login), t.pull) {
		return true, nil
	}
	if t.writer == nil {
		writer, err := t.Client.CanWrite(ctx, t.login)
		if err != nil && !errors.Is(err, github.ErrForbidden) {
			return false, err
		}
		t.writer = &writer
	}
	return *t.writer, nil
}

// allowed is like has, and answers with the refusal.
func (t *task) allowed(ctx context.Context, r right) (bool, error) {
	has, err := t.has(ctx, r)
	if !has && err == nil {
		t.say(r.refusal(t.pull))
		if t.grantsErr != nil {
			t.say("That file cannot be read at present, and grants nothing: " + code(t.grantsErr.Error()))
		}
	}
	return has, err
}

func (t *task) help(ctx context.Context) error {
	rows := []string{"| Command | Effect | You may use it here |", "|---|---|---|"}
	names := t.Config.Commands.Names()
	for _, c := range []struct {
		name, args, effect string
		needs              []right
	}{
		{config.TagCommand, " [PIPELINE]", "Adds the label that lets CI run, and starts it.", []right{toTag}},
		{config.RerunFailedCommand, "", "Re-runs what failed, was cancelled or timed out.", []right{toRerun}},
		{config.TagAndRerunCommand, " [PIPELINE]", "Does both.", []right{toTag, toRerun}},
		{config.RerunTestCommand, " SPEC…", "Runs just those tests: " + specForms + ".", []right{toRunTests}},
		{config.RerunGroupCommand, " DIR…", "Runs the tests of those directories.", []right{toRunTests}},
		{config.CancelCommand, "", "Cancels the unfinished runs.", []right{toRerun}},
		{config.HelpCommand, "", "Shows this table.", nil},
	} {
		if slices.Contains(c.needs, toRunTests) && !t.Config.HasTests() {
			continue
		}
		usage, may := code("/"+c.name+c.args), "yes"
		for _, alias := range slices.Sorted(maps.Keys(names)) {
			if names[alias] == c.name && alias != c.name {
				usage += ", " + code("/"+alias)
			}
		}
		for _, needed := range c.needs {
			if has, err := t.has(ctx, needed); err != nil {
				return err
			} else if !has {
				may = "no"
			}
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", usage, c.effect, may))
	}
	t.succeed(strings.Join(rows, "\n"))
	return nil
}
