// Package logprob checks that two runs of a language model gave the same tokens,
// with nearly the same log probabilities.
package logprob

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The defaults of vLLM Ascend's check.
const (
	DefaultAtol   = 0.0689
	DefaultTokens = 3
	topK          = 20
)

// Completion is what a server generated for one prompt.
type Completion struct {
	Tokens []Generated
	Finish string // why the server stopped, if it says: "length" is the limit that it was given
}

// Generated is one generated token, with the likeliest tokens at its position.
type Generated struct {
	Token
	Top []Token
}

// Token is a token with its log probability. A response gives its id, its text or both.
type Token struct {
	ID      *int    `json:"id"`
	Text    *string `json:"text"`
	Logprob Value   `json:"logprob"`
}

// same reports whether two tokens are one, by id where both have one. They may have nothing to compare.
func (t Token) same(other Token) (same, known bool) {
	switch {
	case t.ID != nil && other.ID != nil:
		return *t.ID == *other.ID, true
	case t.Text != nil && other.Text != nil:
		return *t.Text == *other.Text, true
	}
	return false, false
}

// String gives the token's id and quoted text, as far as they are known.
func (t Token) String() string {
	var parts []string
	if t.ID != nil {
		parts = append(parts, strconv.Itoa(*t.ID))
	}
	if t.Text != nil {
		parts = append(parts, strconv.Quote(*t.Text))
	}
	return strings.Join(parts, " ")
}

// Value is a log probability. In JSON, one that is not finite is a string.
type Value float64

// vLLM sends this in place of minus infinity.
const minusInfinity = -9999

func (v Value) finite() bool {
	return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0)
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) {
	if v.finite() {
		return json.Marshal(float64(v))
	}
	return json.Marshal(fmt.Sprint(float64(v)))
}

// UnmarshalJSON reads null as NaN, because that is what most servers' encoders make of NaN.
func (v *Value) UnmarshalJSON(text []byte) error {
	number, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	switch {
	case string(text) == "null":
		number = math.NaN()
	case err != nil:
		return fmt.Errorf("%.40s is no logprob", text)
	case number <= minusInfinity:
		number = math.Inf(-1)
	}
	*v = Value(number)
	return nil
}
