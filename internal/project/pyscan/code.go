package pyscan

import (
	"slices"
)

// Code is a run of tokens: a statement, an expression or a part of one.
type Code []Token

// Starts reports whether the first token is one of the given ones.
func (c Code) Starts(texts ...string) bool {
	return len(c) > 0 && slices.Contains(texts, c[0].Text)
}

// Is reports whether the code is just that one token, perhaps in parentheses.
func (c Code) Is(text string) bool {
	c = c.Unwrap()
	return len(c) == 1 && c[0].Text == text
}

// Unwrap removes the parentheses around the whole of the code.
func (c Code) Unwrap() Code {
	for len(c) == 1 && c[0].Text == "(" && len(c[0].Inside) > 0 {
		c = c[0].Inside
	}
	return c
}

// Cut divides the code at the first separator that is neither in brackets nor among a lambda's parameters.
func (c Code) Cut(separator string) (before, after Code, found bool) {
	lambdas := 0
	for i, token := range c {
		switch {
		case token.Text == "lambda":
			lambdas++
		case token.Text == ":" && lambdas > 0:
			lambdas--
		case token.Text == separator && lambdas == 0:
			return c[:i], c[i+1:], true
		}
	}
	return c, nil, false
}

// Split divides the code at every such separator. One at the very end adds no part.
func (c Code) Split(separator string) []Code {
	var parts []Code
	for len(c) > 0 {
		var part Code
		part, c, _ = c.Cut(separator)
		parts = append(parts, part)
	}
	return parts
}

// Flat returns all tokens in order, those in brackets too.
func (c Code) Flat() Code { return c.appendTo(nil) }

func (c Code) appendTo(flat Code) Code {
	for _, token := range c {
		flat = token.Inside.appendTo(append(flat, token))
	}
	return flat
}

// Has reports whether a token, at any depth, is the given one.
func (c Code) Has(text string) bool {
	return c.HasFunc(func(token string) bool { return token == text })
}

// HasFunc reports whether the text of a token, at any depth, fits.
func (c Code) HasFunc(fits func(text string) bool) bool {
	for i := range c {
		if fits(c[i].Text) || c[i].Kind == Group && c[i].Inside.HasFunc(fits) {
			return true
		}
	}
	return false
}

// Size returns the number of tokens, at any depth.
func (c Code) Size() int {
	size := len(c)
	for i := range c {
		size += c[i].Inside.Size()
	}
	return size
}
