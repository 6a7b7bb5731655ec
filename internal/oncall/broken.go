package oncall

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/shards"
)

// Broken is a test whose latest result on the default branch is a failure, in one pipeline.
type Broken struct {
	PipelineTest
	Reason string `json:"reason"`
	// LastGood is "" if the history has no pass.
	LastGood string `json:"last_good"`
	FirstBad string `json:"first_bad"`
	// Since is the time of the first of the Failures in a row.
	Since    time.Time `json:"since"`
	Failures int       `json:"failures"`
	// Suspects are the commits after LastGood, up to FirstBad.
	Suspects []Suspect `json:"suspects"`
	// Blocked are the open pull requests that fail the same way.
	Blocked []Pull `json:"blocked"`
}

// Suspect is a commit that may have broken a test.
type Suspect struct {
	Commit string `json:"commit"`
	// PullRequest is 0 if the commit's subject names none.
	PullRequest int    `json:"pull_request,omitempty"`
	Subject     string `json:"subject"`
	Author      string `json:"author,omitempty"`
	URL         string `json:"url"`
}

// Pull is an open pull request.
type Pull struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Author string `json:"author"`
	URL    string `json:"url"`
}

// Outdated is a pull request that is red from a breakage which is fixed. Only an update of its branch helps.
type Outdated struct {
	Pull
	Test shards.TestID `json:"test"`
	// FixedBy is the first commit on which the default branch passed the test again.
	FixedBy string `json:"mended_by"`
}

// Broken returns the tests that the default branch fails, the longest broken first.
func (s *Snapshot) Broken() []Broken {
	all := []Broken{}
	failures := s.pullFailures()
	for _, test := range s.pastTests() {
		breakage, found := s.History.Broken(test.Pipeline, test.TestID)
		if !found {
			continue
		}
		first := breakage.Failures[0].Run
		broken := Broken{
			PipelineTest: test, Reason: breakage.Latest().Reason, FirstBad: first.Commit, Since: first.Time,
			Failures: len(breakage.Failures), Suspects: []Suspect{}, Blocked: []Pull{},
		}
		if breakage.LastGood != nil {
			broken.LastGood = breakage.LastGood.Commit
		}
		for _, commit := range s.Between[broken.Span()] {
			broken.Suspects = append(broken.Suspects, suspectOf(commit))
		}
		for _, failure := range failures {
			if failure.test == test && breakage.Explains(failure.result, failure.run) {
				broken.Blocked = append(broken.Blocked, failure.pull)
			}
		}
		broken.Blocked = slices.Compact(broken.Blocked)
		all = append(all, broken)
	}
	slices.SortStableFunc(all, func(a, b Broken) int { return a.Since.Compare(b.Since) })
	return all
}

// Span returns the commits among which the test broke.
func (b Broken) Span() Span { return Span{b.LastGood, b.FirstBad} }

// Outdated returns the pull requests that wait for an update of their branch, by number.
func (s *Snapshot) Outdated() []Outdated {
	all := []Outdated{}
	for _, failure := range s.pullFailures() {
		if by, fixed := s.History.FixedBy(failure.test.Pipeline, failure.result, failure.run); fixed {
			all = append(all, Outdated{failure.pull, failure.test.TestID, by.Commit})
		}
	}
	return slices.CompactFunc(all, func(a, b Outdated) bool { return a.Number == b.Number })
}

// RedHeads returns, for each open pull request's head, the newest run of each workflow if that did not succeed.
func (s *Snapshot) RedHeads() map[int64]github.PullRequest {
	type head struct{ repository, branch, commit string }
	heads := map[head]github.PullRequest{}
	for _, pull := range s.Pulls {
		heads[head{pull.HeadRepository, pull.HeadBranch, pull.HeadSHA}] = pull
	}
	red, seen := map[int64]github.PullRequest{}, map[[2]int64]bool{}
	for _, run := range s.Runs {
		pull, open := heads[head{run.HeadRepository, run.HeadBranch, run.HeadSHA}]
		key := [2]int64{int64(pull.Number), run.WorkflowID}
		if !open || run.Event != "pull_request" || seen[key] {
			continue
		}
		seen[key] = true
		if run.Conclusion != github.Success {
			red[run.ID] = pull
		}
	}
	return red
}

type pullFailure struct {
	test   PipelineTest
	result shards.Result
	pull   Pull
	run    int64
}

// pullFailures returns the present failures of the open pull requests into the default branch, by number.
func (s *Snapshot) pullFailures() []pullFailure {
	var failures []pullFailure
	red := s.RedHeads()
	for _, run := range s.Judged() {
		pull, found := red[run.ID]
		if !found || pull.BaseBranch != s.DefaultBranch {
			continue
		}
		for _, result := range run.Outcome.Troubled {
			failures = append(failures, pullFailure{
				test: PipelineTest{result.TestID, run.Pipeline()}, result: result, run: run.ID,
				pull: Pull{pull.Number, pull.Title, pull.Author.Login, pull.URL},
			})
		}
	}
	slices.SortStableFunc(failures, func(a, b pullFailure) int { return a.pull.Number - b.pull.Number })
	return failures
}

// mergedPull matches the subjects that GitHub gives to merges and squashes.
var mergedPull = regexp.MustCompile(`^Merge pull request #(\d+) |\(#(\d+)\)\s*$`)

func suspectOf(commit github.Commit) Suspect {
	subject, _, _ := strings.Cut(commit.Message, "\n")
	suspect := Suspect{
		Commit: commit.SHA, Subject: strings.TrimSpace(subject), Author: commit.Author.Login, URL: commit.URL,
	}
	if match := mergedPull.FindStringSubmatch(subject); match != nil {
		suspect.PullRequest, _ = strconv.Atoi(cmp.Or(match[1], match[2]))
	}
	return suspect
}
