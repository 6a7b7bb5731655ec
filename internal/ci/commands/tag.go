package commands

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/output/markdown"
	"github.com/shardline/shardline/internal/text/suggest"
)

// labelsFor also notes the first argument that looks like a pipeline's name and is none. Other words are ignored.
func labelsFor(cfg *config.Config, calls []call) (labels []string, note string) {
	labels, byWord := cfg.TagLabels()
	words := slices.Sorted(maps.Keys(byWord))
	for _, c := range calls {
		for _, arg := range c.args {
			more, known := byWord[strings.ToLower(arg)]
			labels = append(labels, more...)
			_, edits := suggest.Nearest(arg, words)
			meantAsName := len(c.args) == 1 || edits <= 2 && len(arg) > 3
			if !known && meantAsName && note == "" {
				note = fmt.Sprintf("%s names no pipeline, so it added no further label. Known are: %s.",
					markdown.Span(arg), markdown.Span(strings.Join(words, ", ")))
			}
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels), note
}

// tag reports whether the pull request has the labels. It returns only once they can be read, since a gate that is
// restarted sooner would close again.
func (t *task) tag(ctx context.Context, calls []call) (tagged bool, err error) {
	labels, note := labelsFor(t.Config, calls)
	if note != "" {
		t.say(note)
	}
	t.done = true
	labels = slices.DeleteFunc(labels, t.pull.HasLabel)
	if len(labels) == 0 {
		return true, nil
	}
	if err := t.Client.AddLabels(ctx, t.pull.Number, labels...); err != nil {
		t.done = false
		if errors.Is(err, github.ErrNoSuchLabel) {
			err = t.explainMissingLabels(ctx, labels)
		}
		return false, err
	}
	for range t.pollWithBackoff(ctx) {
		t.pull, err = t.Client.PullRequest(ctx, t.pull.Number)
		if err != nil {
			return false, err
		}
		labels = slices.DeleteFunc(labels, t.pull.HasLabel)
		if len(labels) == 0 {
			return true, nil
		}
	}
	return false, fmt.Errorf("the label %s was added, but GitHub does not show it yet; %w", labels[0], errTryLater)
}

// explainMissingLabels names the labels that the repository lacks, which GitHub's refusal does not.
func (t *task) explainMissingLabels(ctx context.Context, labels []string) error {
	for _, label := range labels {
		_, err := t.Client.Label(ctx, label)
		if errors.Is(err, github.ErrNotFound) {
			t.say(fmt.Sprintf("The repository has no label %s. A maintainer can create it with %s.",
				markdown.Span(label), markdown.Span("gh label create "+shellescape.Quote(label))))
		} else if err != nil {
			return err
		}
	}
	t.say("No label was added and nothing was re-run: this workflow can create a label only with the permission " +
		"`issues: write`. Comment again once the label exists.")
	return nil
}
