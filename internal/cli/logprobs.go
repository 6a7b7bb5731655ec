package cli

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/logprob"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/workspace"
)

func newLogprobsCommand(w *workspace.Workspace) *cobra.Command {
	var limits logprob.Limits
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "logprobs BASELINE CANDIDATE",
		Short: "Check that two runs of a model gave the same tokens and logprobs",
		Long: "Compare saved responses of vLLM or SGLang. The first token must be equal, " +
			"with its logprob within --atol.\n" +
			"A later token of the baseline must be the candidate's or in its top 20, " +
			"with its logprob within --decode-atol.",
		Example: "  shardline logprobs eager.jsonl graph.jsonl",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("decode-atol") {
				limits.DecodeAtol = 2 * limits.Atol
			}
			return runLogprobs(w, args, limits, asJSON)
		},
	}
	cmd.Flags().Float64Var(&limits.Atol, "atol", logprob.DefaultAtol, "the limit for the first token")
	cmd.Flags().Float64Var(&limits.DecodeAtol, "decode-atol", 0, "the limit for later tokens (default: twice --atol)")
	addJSONFlag(cmd, &asJSON)
	cmd.AddCommand(newLogprobsRecordCommand(w))
	return cmd
}

func runLogprobs(w *workspace.Workspace, files []string, limits logprob.Limits, asJSON bool) error {
	valid := min(limits.Atol, limits.DecodeAtol) >= 0 && !math.IsInf(limits.Atol+limits.DecodeAtol, 0)
	if !valid {
		return errors.New("--atol and --decode-atol must be finite and at least 0")
	}
	baseline, err := logprob.Read(files[0])
	if err != nil {
		return err
	}
	candidate, err := logprob.Read(files[1])
	if err != nil {
		return err
	}
	report, err := logprob.Compare(baseline, candidate, limits)
	if err != nil {
		return err
	}
	if asJSON {
		err = w.PrintJSON(report)
	} else {
		terminal.Logprobs(w.Stdout, report)
	}
	if err == nil && !report.Passed {
		return workspace.ErrRed
	}
	return err
}
