package logprob

import (
	"errors"
	"fmt"
	"math"
)

// Limits are the greatest differences of log probability that pass.
type Limits struct {
	Atol       float64 `json:"atol"`        // for the first token
	DecodeAtol float64 `json:"decode_atol"` // for later ones
}

// Report is the result of [Compare].
type Report struct {
	Passed  bool `json:"passed"`
	Prompts int  `json:"prompts"`
	Tokens  int  `json:"tokens"` // how many were compared
	Limits
	Mismatches []Mismatch `json:"mismatches"`
}

// Mismatch is one place at which the check fails. Prompts and positions count from 0.
type Mismatch struct {
	Prompt    int     `json:"prompt"`
	Position  int     `json:"position"`
	Baseline  *Token  `json:"baseline"`  // nil where that side has ended
	Candidate *Token  `json:"candidate"` // likewise
	InTop     *Value  `json:"in_top"`    // where the tokens differ, the candidate's logprob for the baseline's
	Limit     float64 `json:"limit"`
	Reason    string  `json:"reason"`
}

var errIncomparable = errors.New(
	`one side has only token ids and the other only text: ask vLLM for "return_tokens_as_token_ids"`)

// Compare pairs prompts by their order and returns every mismatch. An error means that the two cannot be compared.
func Compare(baseline, candidate []Completion, limits Limits) (Report, error) {
	report := Report{Prompts: max(len(baseline), len(candidate)), Limits: limits, Mismatches: []Mismatch{}}
	for prompt := range report.Prompts {
		want, got := at(baseline, prompt), at(candidate, prompt)
		if want == nil || got == nil {
			reason := fmt.Sprintf("prompt counts differ: %d in the baseline, %d in the candidate",
				len(baseline), len(candidate))
			report.Mismatches = append(report.Mismatches, Mismatch{Prompt: prompt, Limit: limits.Atol, Reason: reason})
		} else if err := report.addPrompt(prompt, *want, *got); err != nil {
			return Report{}, fmt.Errorf("prompt %d: %w", prompt, err)
		}
	}
	report.Passed = report.Tokens > 0 && len(report.Mismatches) == 0
	return report, nil
}

func (r *Report) addPrompt(prompt int, want, got Completion) error {
	shared := min(len(want.Tokens), len(got.Tokens))
	r.Tokens += shared
	for position := range shared + 1 {
		m := Mismatch{Prompt: prompt, Position: position, Limit: r.DecodeAtol}
		m.Baseline, m.Candidate = want.token(position), got.token(position)
		if position == 0 {
			m.Limit = r.Atol
		}
		if position < shared {
			if err := m.judge(got.Tokens[position].Top); err != nil {
				return err
			}
		} else if len(want.Tokens) != len(got.Tokens) || want.endsEarly() || got.endsEarly() {
			m.Reason = fmt.Sprintf("early end: %d tokens in the baseline, %d in the candidate",
				len(want.Tokens), len(got.Tokens))
		}
		if m.Reason != "" {
			r.Mismatches = append(r.Mismatches, m)
		}
	}
	return nil
}

// judge gives the mismatch a reason if its two tokens fail the check.
func (m *Mismatch) judge(top []Token) error {
	want, got := *m.Baseline, *m.Candidate
	same, known := want.same(got)
	switch {
	case !known:
		return errIncomparable
	case !want.Logprob.finite() || !got.Logprob.finite():
		m.Reason = "a logprob is not a finite number"
	case same:
		m.Reason = describeDifference(want.Logprob, got.Logprob, m.Limit)
	case m.Position == 0:
		m.Reason = "the first tokens differ"
	case len(top) == 0:
		m.Reason = "the tokens differ, and the candidate has no top logprobs"
	default:
		m.Reason = fmt.Sprintf("the baseline's token is not in the candidate's top %d", topK)
		m.InTop = findInTop(want, got, top)
		if m.InTop != nil {
			m.Reason = describeDifference(want.Logprob, *m.InTop, m.Limit)
		}
	}
	return nil
}

// findInTop returns the logprob of want among the topK likeliest tokens, where another was chosen.
func findInTop(want, chosen Token, top []Token) *Value {
	var found *Value
	for _, entry := range top {
		isWanted, _ := entry.same(want)
		isChosen, _ := entry.same(chosen) // two ids can have one text
		if isWanted && !isChosen && (found == nil || entry.Logprob > *found) {
			found = &entry.Logprob
		}
	}
	likelier := 0
	for _, entry := range top {
		if found != nil && entry.Logprob > *found {
			likelier++
		}
	}
	if likelier >= topK {
		return nil
	}
	return found
}

func describeDifference(want, got Value, limit float64) (reason string) {
	const rounding = 1e-12 // so that a difference which equals the limit in decimals passes
	difference := math.Abs(float64(want - got))
	if difference <= limit+rounding {
		return ""
	}
	return fmt.Sprintf("the logprobs of the baseline's token differ by %.4g", difference)
}

// endsEarly reports whether there is no token, or fewer than the check wants although the server was not cut short.
func (c Completion) endsEarly() bool {
	return len(c.Tokens) == 0 || len(c.Tokens) < DefaultTokens && c.Finish != "" && c.Finish != "length"
}

func (c Completion) token(position int) *Token {
	if token := at(c.Tokens, position); token != nil {
		return &token.Token
	}
	return nil
}

func at[T any](list []T, i int) *T {
	if i >= len(list) {
		return nil
	}
	return &list[i]
}
