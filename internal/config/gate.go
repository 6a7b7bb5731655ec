package config

import "math"

// Gate holds what, beside a pipeline's labels, decides whether a pull request's tests start.
type Gate struct {
	CoolDown   *Duration `yaml:"cool-down" doc:"The least time between two runs of a pipeline for a person without write access; CI_PERMISSIONS.json can shorten it. Default: 2h if that file exists, or else 0s."`
	PauseIssue int       `yaml:"pause-issue" doc:"The number of the issue that pauses CI while it is open. A MIN_BASE_SHA line in it names a commit that pull requests must contain."`
	Drafts     bool      `yaml:"drafts" doc:"Also test draft pull requests."`
}

func (g Gate) check(at place) { at.key("pause-issue").within(g.PauseIssue, 0, math.MaxInt32) }
