package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/project/scaffold"
	"github.com/shardline/shardline/internal/workspace"
)

func newMarkersCommand(w *workspace.Workspace) *cobra.Command {
	return &cobra.Command{
		Use:   "markers",
		Short: "Print the Python module that tests import register_*_ci from",
		Long: `Print the Python module that tests import register_*_ci from. Keep it in your package, and start each
test file with:

  from myproject.ci import register_npu_ci
  register_npu_ci(est_time=120, suite="base-test-1-npu")`,
		Example: "  shardline markers > myproject/ci.py",
		Run:     func(*cobra.Command, []string) { fmt.Fprint(w.Stdout, scaffold.Markers()) },
	}
}
