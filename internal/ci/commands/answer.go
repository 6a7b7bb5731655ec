package commands

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/workflows"
)

// Beyond these numbers of replies within floodWindow, an answer takes the place of an earlier one.
const (
	floodWindow      = time.Hour
	repliesPerPerson = 5
	repliesPerThread = 15
)

// An answer grows while an order is carried out. Without paragraphs it is only a reaction. Unless done, it is a refusal.
type answer struct {
	paragraphs        []string
	done, interrupted bool
	pending           owed
}

func (a *answer) say(paragraph string) {
	if !slices.Contains(a.paragraphs, paragraph) {
		a.paragraphs = append(a.paragraphs, paragraph)
	}
}

func (a *answer) succeed(paragraph string) {
	a.done = true
	a.say(paragraph)
}

// finish replies, if there is something to say or to remember, and then reacts.
func (t *task) finish(ctx context.Context) error {
	if len(t.paragraphs) == 0 && !t.resumed && !t.edit {
		if t.react(ctx, !t.done) == nil {
			t.Logf("#%d: done for %s.", t.comment.Issue, t.login)
			return nil
		}
		t.say("Done.") // in place of the reaction
	}
	if err := t.readReplies(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(t.replies, t.answeredIn) { // by a handler that was only slow
		return nil
	}
	if len(t.paragraphs) == 0 && (t.sharesReactions() || slices.ContainsFunc(t.replies, t.interruptedIn)) {
		t.say("Done.")
	}
	var err error
	if len(t.paragraphs) > 0 {
		err = t.reply(ctx)
	}
	if errors.Is(err, github.ErrLocked) && !t.pending.any() { // the reaction has to do
		t.Logf("%v", err)
		err = nil
	}
	if err != nil || t.interrupted {
		return err
	}
	return t.react(ctx, !t.done)
}

func (t *task) readReplies(ctx context.Context) error {
	if t.replies != nil {
		return nil
	}
	comments, err := t.Client.RecentComments(ctx, t.comment.Issue, t.at.Add(-Lookback))
	if err == nil {
		t.replies = repliesIn(comments, t.isOwn)
	}
	return err
}

func (t *task) reply(ctx context.Context) error {
	text := strings.Join(t.paragraphs, "\n\n")
	t.Logf("#%d: to %s: %s", t.comment.Issue, t.login, strings.ReplaceAll(text, "##[", "## ["))
	r := reply{state: state{To: t.login, Refused: !t.done}, text: fmt.Sprintf("[Reply](%s) to %s:\n\n%s", t.comment.URL, code(t.login), text)}
	if t.interrupted {
		r.Interrupted = t.key
	} else {
		r.Answers, r.owed = []string{t.key}, t.pending
	}
	earlier, found := replaceable(t.replies, r, text, t.key, t.at)
	if !found {
		_, err := t.Client.CreateComment(ctx, t.comment.Issue, r.body())
		return err
	}
	r.Answers = slices.Concat(earlier.Answers[max(0, len(earlier.Answers)-maxAnswers):], r.Answers)
	return t.Client.EditComment(ctx, earlier.comment.ID, r.body())
}

// replaceable returns the earlier reply whose place a new one is to take. Nothing that is owed is lost by that.
func replaceable(replies []reply, next reply, text, key string, now time.Time) (reply, bool) {
	var inThread, toPerson int
	var latest, latestToPerson *reply
	for _, r := range replies {
		recent, samePerson := now.Sub(r.comment.CreatedAt) < floodWindow, strings.EqualFold(r.To, next.To)
		if recent {
			inThread++
		}
		if recent && samePerson {
			toPerson++
		}
		if len(r.Results) > 0 || slices.ContainsFunc(r.Reruns, func(o pendingRerun) bool { return !slices.Contains(next.Reruns, o) }) {
			continue
		}
		switch {
		case r.Interrupted == key, recent && samePerson && strings.HasSuffix(r.text, "\n\n"+text):
			return r, true
		case recent && samePerson:
			latest, latestToPerson = &r, &r
		case recent:
			latest = &r
		}
	}
	switch {
	case latestToPerson != nil && (toPerson >= repliesPerPerson || inThread >= repliesPerThread):
		return *latestToPerson, true
	case latest != nil && inThread >= repliesPerThread:
		return *latest, true
	}
	return reply{}, false
}

// orElse returns a promise that only watch can keep, and adds the fallback if its workflow is not installed.
func (repo Repo) orElse(promise, fallback string) string {
	if !repo.installed(workflows.Watch) {
		return promise + " That takes `shardline watch`, whose workflow is not installed here. " + fallback
	}
	return promise
}

func (repo Repo) installed(workflow string) bool {
	_, err := os.Stat(filepath.Join(repo.Root, workflows.Dir, workflows.File(workflow)))
	return !errors.Is(err, os.ErrNotExist)
}
