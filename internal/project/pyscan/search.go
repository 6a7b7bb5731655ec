package pyscan

import (
	"bytes"
	"encoding/binary"
)

// Mentions reports whether a name in the line may contain word. Python normalises names, so any that is not ASCII may.
func (m *Module) Mentions(line Line, word string) bool {
	return line.nonASCII || bytes.Contains(m.Source(line), []byte(word))
}

// Mentioning returns the lines for which [Module.Mentions] holds, much faster than asking about each.
func (m *Module) Mentioning(word string) []Line {
	var lines []Line
	next := -1
	for _, line := range m.Lines {
		if next < line.Start {
			next = indexFrom(m.Text, line.Start, word)
		}
		if next < line.End || line.nonASCII {
			lines = append(lines, line)
		}
	}
	return lines
}

// Contains is [bytes.Contains], but faster for a word that starts with a common letter.
func Contains(text []byte, word string) bool {
	return word == "" || indexFrom(text, 0, word) < len(text)
}

// indexFrom returns where word next occurs at or after from, or the end of the text.
// It tries eight places at once by the word's two ends, because [bytes.Index] stops wherever the first letter is.
func indexFrom(text []byte, from int, word string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	last := len(word) - 1
	head, tail := ones*uint64(word[0]), ones*uint64(word[last])
	for ; from+last+8 <= len(text); from += 8 {
		window := text[from : from+last+8]
		differs := (binary.LittleEndian.Uint64(window) ^ head) | (binary.LittleEndian.Uint64(window[last:]) ^ tail)
		hasZeroByte := (differs-ones)&^differs&highs != 0
		if hasZeroByte && bytes.Contains(window, []byte(word)) {
			break
		}
	}
	i := bytes.Index(text[from:], []byte(word))
	if i >= 0 {
		return from + i
	}
	return len(text)
}
