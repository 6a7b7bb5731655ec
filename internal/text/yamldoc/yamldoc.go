// Package yamldoc parses YAML that is safe to decode.
//
// The YAML library compares each key of a mapping with every other, and builds an error for each equal pair.
// One megabyte of keys would take it minutes, or all memory.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// maxKeys is the most keys that one mapping may have.
const maxKeys = 5000

// Parse returns the documents in a text. Repeated keys and mappings with too many are a [*yaml.TypeError].
func Parse(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		document := new(yaml.Node)
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		problems := appendProblems(nil, document)
		if problems != nil {
			return nil, &yaml.TypeError{Errors: problems}
		}
		documents = append(documents, document)
	}
}

func appendProblems(problems []string, node *yaml.Node) []string {
	if node.Kind == yaml.MappingNode {
		if len(node.Content) > 2*maxKeys {
			return append(problems, fmt.Sprintf("line %d: this mapping has more than %d keys", node.Line, maxKeys))
		}
		lines := map[string]int{}
		for pair := range slices.Chunk(node.Content, 2) {
			key := pair[0]
			if first, repeated := lines[key.Value]; repeated {
				problems = append(problems, fmt.Sprintf("line %d: mapping key %q already defined at line %d",
					key.Line, key.Value, first))
			} else {
				lines[key.Value] = key.Line
			}
		}
	}
	for _, child := range node.Content {
		problems = appendProblems(problems, child)
	}
	return problems
}
