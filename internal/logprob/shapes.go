package logprob

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// response has the fields of vLLM's completions and chat endpoints, and of SGLang's /generate.
type response struct {
	Choices []choice
	Usage   struct {
		PromptTokens int `json:"prompt_tokens"`
	}
	Meta    *metaInfo `json:"meta_info"`
	Error   any
	Message string
}

func (r response) completions() (all []Completion, err error) {
	switch {
	case r.Meta != nil:
		completion, err := r.Meta.completion()
		return []Completion{completion}, err
	case r.Error != nil || r.Message != "":
		words, _ := json.Marshal(cmp.Or(r.Error, any(r.Message))) // what was decoded can be encoded
		return nil, fmt.Errorf("an error from the server: %.500s", words)
	case len(r.Choices) == 0:
		return nil, errors.New(`a response has neither "choices" nor "meta_info"`)
	}
	slices.SortStableFunc(r.Choices, func(a, b choice) int { return cmp.Compare(a.Index, b.Index) })
	for _, c := range r.Choices {
		generated, err := c.generated()
		if err != nil {
			return nil, err
		}
		if c.echoes() {
			if len(r.Choices) > 1 || r.Usage.PromptTokens <= 0 || r.Usage.PromptTokens > len(generated) {
				return nil, errors.New(
					`a response starts with its prompt, and does not say where that ends: ask without "echo"`)
			}
			generated = generated[r.Usage.PromptTokens:]
		}
		if len(c.TokenIDs) == len(generated) {
			for i := range generated {
				generated[i].ID = &c.TokenIDs[i]
			}
		}
		all = append(all, Completion{Tokens: generated, Finish: c.FinishReason})
	}
	return all, nil
}

type choice struct {
	Index        int
	FinishReason string `json:"finish_reason"`
	TokenIDs     []int  `json:"token_ids"`
	Logprobs     struct {
		// The completions endpoint has parallel lists.
		Tokens        []string
		TokenLogprobs []Value            `json:"token_logprobs"`
		TopLogprobs   []map[string]Value `json:"top_logprobs"`
		// The chat endpoint has one.
		Content []chatToken
	}
}

func (c choice) echoes() bool {
	l := c.Logprobs
	return len(l.TopLogprobs) > 0 && l.TopLogprobs[0] == nil && len(l.TokenLogprobs) > 0 && !l.TokenLogprobs[0].finite()
}

func (c choice) generated() (generated []Generated, err error) {
	l := c.Logprobs
	switch {
	case l.Tokens == nil && l.Content == nil:
		return nil, errors.New(`a response has no logprobs: ask with "logprobs"`)
	case len(l.Tokens) != len(l.TokenLogprobs):
		return nil, fmt.Errorf("a response has %d tokens but %d logprobs", len(l.Tokens), len(l.TokenLogprobs))
	case l.Content != nil:
		return chatTokens(l.Content)
	}
	for i, name := range l.Tokens {
		token := Generated{Token: tokenNamed(name, l.TokenLogprobs[i])}
		if top := at(l.TopLogprobs, i); top != nil {
			for name, logprob := range *top {
				token.Top = append(token.Top, tokenNamed(name, logprob))
			}
		}
		generated = append(generated, token)
	}
	return generated, nil
}

type chatToken struct {
	Token   *string
	Logprob json.RawMessage // so that a missing one is not read as 0
	Top     []chatToken     `json:"top_logprobs"`
}

func (c chatToken) token() (Token, error) {
	var logprob Value
	if c.Token == nil || logprob.UnmarshalJSON(c.Logprob) != nil {
		return Token{}, errors.New(`an entry of "content" lacks its "token" or "logprob"`)
	}
	return tokenNamed(*c.Token, logprob), nil
}

func chatTokens(content []chatToken) ([]Generated, error) {
	generated := make([]Generated, len(content))
	for i, entry := range content {
		var tokens []Token
		for _, one := range append([]chatToken{entry}, entry.Top...) {
			token, err := one.token()
			if err != nil {
				return nil, err
			}
			tokens = append(tokens, token)
		}
		generated[i] = Generated{Token: tokens[0], Top: tokens[1:]}
	}
	return generated, nil
}

// tokenNamed makes a token of vLLM's name for it, which is its text or "token_id:123".
func tokenNamed(name string, logprob Value) Token {
	if digits, found := strings.CutPrefix(name, "token_id:"); found {
		if id, err := strconv.Atoi(digits); err == nil {
			return Token{ID: &id, Logprob: logprob}
		}
	}
	return Token{Text: &name, Logprob: logprob}
}

type metaInfo struct {
	Chosen       []triple              `json:"output_token_logprobs"`
	Top          [][]triple            `json:"output_top_logprobs"`
	FinishReason struct{ Type string } `json:"finish_reason"`
}

func (m metaInfo) completion() (Completion, error) {
	if m.Chosen == nil {
		return Completion{}, errors.New(`a response has no logprobs: ask with "return_logprob"`)
	}
	completion := Completion{Finish: m.FinishReason.Type}
	for i, chosen := range m.Chosen {
		token := Generated{Token: Token(chosen)}
		if top := at(m.Top, i); top != nil {
			for _, entry := range *top {
				token.Top = append(token.Top, Token(entry))
			}
		}
		completion.Tokens = append(completion.Tokens, token)
	}
	return completion, nil
}

// triple is a token as SGLang writes it.
type triple Token

func (t *triple) UnmarshalJSON(text []byte) error {
	var fields [3]json.RawMessage
	if json.Unmarshal(text, &fields) != nil || t.Logprob.UnmarshalJSON(fields[0]) != nil ||
		json.Unmarshal(fields[1], &t.ID) != nil || t.ID == nil ||
		fields[2] != nil && json.Unmarshal(fields[2], &t.Text) != nil {
		return fmt.Errorf("%.60s is not [logprob, id, text]", text)
	}
	return nil
}
