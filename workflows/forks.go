package workflows

import (
	"path/filepath"

	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/internal/text/yamldoc"
)

const maxWorkflowSize = 1 << 20

// TakesForks reports whether the [Tests] workflow under root denies cache writes, without which a fork's code must
// not be dispatched. It reads the file that GitHub runs, since that can be older than the configuration.
func TakesForks(root string) bool {
	type access struct {
		Cache string `yaml:"cache-mode"`
	}
	var workflow struct {
		Default access `yaml:",inline"`
		Jobs    map[string]access
	}
	text, err := textfile.Read(filepath.Join(root, Dir, File(Tests)), maxWorkflowSize)
	if err != nil {
		return false
	}
	documents, err := yamldoc.Parse(text)
	if err != nil || len(documents) == 0 || documents[0].Decode(&workflow) != nil {
		return false
	}
	denies := func(mode string) bool { return mode == "none" || mode == "read" }
	for _, job := range workflow.Jobs {
		if job.Cache != "" && !denies(job.Cache) { // a job's own mode wins
			return false
		}
	}
	return denies(workflow.Default.Cache)
}
