package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/oncall"
	"github.com/shardline/shardline/internal/oncall/fetch"
	"github.com/shardline/shardline/internal/oncall/report"
	"github.com/shardline/shardline/internal/output/terminal"
)

// question is a command that reads a snapshot, and shows one answer from it.
type question struct {
	since oncall.Since
	need  fetch.Need
	table func(io.Writer, *oncall.Snapshot)
	json  func(*oncall.Snapshot) any

	asJSON bool
}

// heading leads an answer in JSON.
type heading struct {
	Incomplete string    `json:"incomplete,omitempty"`
	Since      time.Time `json:"since"`
	Runs       int       `json:"runs"`
}

func headingOf(s *oncall.Snapshot) heading { return heading{s.Incomplete, s.Since, len(s.Runs)} }

func (a *app) brokenCommand() *cobra.Command {
	return a.asking(&question{
		since: oncall.Ago("7d"), need: fetch.Breakage, table: report.Broken,
		json: func(s *oncall.Snapshot) any {
			return struct {
				heading
				Known    bool              `json:"has_history"`
				Tests    []oncall.Broken   `json:"tests"`
				Outdated []oncall.Outdated `json:"outdated"`
			}{headingOf(s), s.History != nil, s.Broken(), s.Outdated()}
		},
	}, &cobra.Command{
		Use:   "broken",
		Short: "Show what the default branch fails, since when, and whom it blocks",
		Long: "Show each test that the default branch fails, with the commits that may have broken it and the open pull requests\n" +
			"that fail the same way. Pull requests that are red from a breakage which is mended are listed too.\n" +
			"--since bounds the pull requests' runs; the default branch's results come from its history.",
		Example: "  shardline broken",
	})
}

func (a *app) flakyCommand() *cobra.Command {
	return a.asking(&question{
		since: oncall.Ago("3d"), need: fetch.Verdicts, table: report.Flakes,
		json: func(s *oncall.Snapshot) any {
			return struct {
				heading
				Tests []oncall.Flake `json:"tests"`
			}{headingOf(s), s.Flakes()}
		},
	}, &cobra.Command{
		Use:     "flaky",
		Short:   "Show the tests that failed and passed on one commit, and what that cost",
		Example: "  shardline flaky --since 7d",
	})
}

func (a *app) runnersCommand() *cobra.Command {
	return a.asking(&question{
		since: oncall.Ago("3d"), need: fetch.Jobs | fetch.Evidence, table: report.Runners,
		json: func(s *oncall.Snapshot) any {
			return struct {
				heading
				Runners []oncall.Runner `json:"runners"`
			}{headingOf(s), s.Runners()}
		},
	}, &cobra.Command{
		Use:     "runners",
		Short:   "Show each machine's faults against its pool's",
		Long:    "Show the machines that lost a job or handed tests back, each against the rest of its pool. It needs no admin rights.",
		Example: "  shardline runners --since 24h",
	})
}

func (a *app) queueCommand() *cobra.Command {
	q := &question{since: oncall.Ago("6h"), need: fetch.Jobs, table: report.Queues, json: func(s *oncall.Snapshot) any { return s.Queues() }}
	return a.asking(q, &cobra.Command{
		Use:   "queue",
		Short: "Show the jobs that wait for runners, and how long waits have been",
		Long: "Show, for each list of runner labels, the jobs that wait now and the median and 95th-percentile wait.\n" +
			"It works on any workflows. With --json and no --since, it reads only what waits now.",
		Example: "  shardline queue\n  shardline queue --json | jq '.[] | select(.longest_wait > 3600)'",
		PreRun: func(cmd *cobra.Command, _ []string) {
			if q.asJSON && !cmd.Flags().Changed("since") {
				q.since = oncall.Since{}
			}
		},
	})
}

// asking gives a command the flags and the body of a question.
func (a *app) asking(q *question, cmd *cobra.Command) *cobra.Command {
	addSinceFlag(cmd, &q.since)
	cmd.Flags().BoolVar(&q.asJSON, "json", false, "print JSON")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := a.snapshot(cmd.Context(), q.since, q.need)
		if err != nil {
			return err
		}
		if q.asJSON {
			return cmp.Or(a.printJSON(q.json(s)), cutShort(s))
		}
		if warning := report.Incomplete(s); warning != "" {
			_, _ = io.WriteString(a.stdout, a.palette(a.stdout).Odd(warning)+"\n\n")
		}
		q.table(a.stdout, s)
		return cutShort(s)
	}
	return cmd
}

func addSinceFlag(cmd *cobra.Command, since *oncall.Since) {
	cmd.Flags().Var(since, "since", "the start of the period: a length such as 6h or 7d, or a date or time in UTC")
}

func cutShort(s *oncall.Snapshot) error {
	if s.Incomplete == "" {
		return nil
	}
	return machine.Fault(errors.New("the answer is incomplete: " + s.Incomplete))
}

func (a *app) snapshot(ctx context.Context, since oncall.Since, need fetch.Need) (*oncall.Snapshot, error) {
	client, err := a.github(ctx)
	if err != nil {
		return nil, err
	}
	cache := fetch.CacheIn(a.userCache(), client.APIURL(), client.FullName())
	fetcher := fetch.Fetcher{Client: client, Cache: cache, ConfigPath: a.configInRepository()}
	if a.animates(a.stderr) {
		meter := terminal.NewMeter(a.stderr)
		defer meter.Close()
		fetcher.Progress = meter.Step
	}
	return fetcher.Snapshot(ctx, since, need)
}

// userCache is [os.UserCacheDir] for the app's own environment, or "" if that names none.
func (a *app) userCache() string {
	usual := ".cache"
	if runtime.GOOS == "darwin" {
		usual = "Library/Caches"
	}
	choices := []string{a.getenv("XDG_CACHE_HOME"), filepath.Join(a.getenv("HOME"), usual)}
	return cmp.Or(slices.DeleteFunc(choices, func(dir string) bool { return !filepath.IsAbs(dir) })...)
}
