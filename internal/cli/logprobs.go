package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/logprob"
	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/output/terminal"
)

func (a *app) logprobsCommand() *cobra.Command {
	var limits logprob.Limits
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "logprobs BASELINE CANDIDATE",
		Short: "Check that two runs of a model gave the same tokens and logprobs",
		Long: "Compare saved responses of vLLM or SGLang. The first token must be equal, with its logprob within --atol.\n" +
			"A later token of the baseline must be the candidate's or in its top 20, with its logprob within --decode-atol.",
		Example: "  shardline logprobs eager.jsonl graph.jsonl",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("decode-atol") {
				limits.DecodeAtol = 2 * limits.Atol
			}
			if valid := min(limits.Atol, limits.DecodeAtol) >= 0 && !math.IsInf(limits.Atol+limits.DecodeAtol, 0); !valid {
				return errors.New("--atol and --decode-atol must be finite and at least 0")
			}
			return a.compareLogprobs(args[0], args[1], limits, asJSON)
		},
	}
	cmd.Flags().Float64Var(&limits.Atol, "atol", logprob.DefaultAtol, "the limit for the first token")
	cmd.Flags().Float64Var(&limits.DecodeAtol, "decode-atol", 0, "the limit for later tokens (default: twice --atol)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(a.logprobsRecordCommand())
	return cmd
}

func (a *app) compareLogprobs(baselineFile, candidateFile string, limits logprob.Limits, asJSON bool) error {
	baseline, err := logprob.Read(baselineFile)
	if err != nil {
		return err
	}
	candidate, err := logprob.Read(candidateFile)
	if err != nil {
		return err
	}
	report, err := logprob.Compare(baseline, candidate, limits)
	if err != nil {
		return err
	}
	if asJSON {
		err = a.printJSON(report)
	} else {
		terminal.Logprobs(a.stdout, report)
	}
	if err == nil && !report.Passed {
		return errRed
	}
	return err
}

func (a *app) logprobsRecordCommand() *cobra.Command {
	recorder := logprob.Recorder{APIKey: a.getenv("SHARDLINE_API_KEY"), Logf: a.logf}
	var output string
	cmd := &cobra.Command{
		Use:   "record URL PROMPTS",
		Short: "Save a running server's responses to a file of prompts",
		Long: "Ask a running server for each line of PROMPTS, at temperature 0, and save its responses as JSON Lines.\n" +
			"URL is the server's root, or ends in /v1/completions, /v1/chat/completions or /generate.\n" +
			"SHARDLINE_API_KEY, if set, is sent as a bearer token.",
		Example: "  shardline logprobs record http://127.0.0.1:8000 prompts.txt -o eager.jsonl\n" +
			"  shardline logprobs record http://127.0.0.1:30000/generate prompts.txt -o sglang.jsonl",
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if recorder.Tokens < 1 || recorder.Timeout <= 0 {
				return errors.New("--tokens and --timeout must be above 0")
			}
			prompts, err := logprob.ReadPrompts(args[1])
			if err != nil {
				return err
			}
			recorder.URL = args[0]
			if output == "" {
				return record(cmd.Context(), recorder, prompts, a.stdout)
			}
			return recordToFile(cmd.Context(), recorder, prompts, output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the file to write once every prompt is answered (default: standard output)")
	cmd.Flags().StringVar(&recorder.Model, "model", "", "the model to ask (default: the first that the server lists)")
	cmd.Flags().IntVar(&recorder.Tokens, "tokens", logprob.DefaultTokens, "how many tokens to generate")
	cmd.Flags().DurationVar(&recorder.Timeout, "timeout", 5*time.Minute, "how long a request may take")
	return cmd
}

func record(ctx context.Context, recorder logprob.Recorder, prompts []string, to io.Writer) error {
	responses, err := recorder.Record(ctx, prompts)
	if err != nil {
		return err
	}
	_, err = to.Write(responses)
	return machine.Fault(err)
}

// recordToFile finds out that it cannot write the file before the server has done any work.
func recordToFile(ctx context.Context, recorder logprob.Recorder, prompts []string, path string) error {
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("-o: %s is no plain file, and would be replaced by one", path)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return fmt.Errorf("-o: cannot write %s: %w", path, err)
	}
	defer file.Cleanup() //nolint:errcheck // at worst a hidden file stays
	if err := record(ctx, recorder, prompts, file); err != nil {
		return err
	}
	return machine.Fault(file.CloseAtomicallyReplace())
}
