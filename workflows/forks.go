package workflows

import (
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

// TakesForks reports whether the [Tests] workflow under root denies cache writes, without which a fork's code must not be
// dispatched. It goes by the file that GitHub runs, since that can lag behind the configuration.
func TakesForks(root string) bool {
	var workflow struct {
		CacheMode string `yaml:"cache-mode"`
	}
	text, err := os.ReadFile(filepath.Join(root, Dir, File(Tests)))
	return err == nil && yaml.Unmarshal(text, &workflow) == nil && (workflow.CacheMode == "none" || workflow.CacheMode == "read")
}
