package config

// Gate holds what, beside a pipeline's labels, decides whether a pull request's tests start.
type Gate struct {
	CoolDown *Duration `yaml:"cool-down" doc:"The least time between two runs of a pipeline for a person without write access; CI_PERMISSIONS.json can shorten it. Default: 2h if that file exists, or else 0s."`
	Drafts   bool      `yaml:"drafts" doc:"Also test draft pull requests."`
}
