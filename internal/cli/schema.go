package cli

import (
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/workspace"
)

func newSchemaCommand(w *workspace.Workspace) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the configuration's JSON Schema, for editors",
		Long: `Print the configuration's JSON Schema. Editors with YAML support find it by a first line in
shardline.yml:

  # yaml-language-server: $schema=shardline.schema.json`,
		Example: "  shardline schema > .github/shardline.schema.json",
		RunE:    func(*cobra.Command, []string) error { return w.PrintJSON(config.Schema()) },
	}
}
