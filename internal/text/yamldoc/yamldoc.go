// Package yamldoc parses YAML that is safe to decode.
//
// The YAML library compares each key of a mapping with every other, and words an error for each equal pair.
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
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if faults := appendFaults(nil, document); faults != nil {
			return nil, &yaml.TypeError{Errors: faults}
		}
		documents = append(documents, document)
	}
}

func appendFaults(faults []string, node *yaml.Node) []string {
	if node.Kind == yaml.MappingNode {
		if len(node.Content) > 2*maxKeys {
			return append(faults, fmt.Sprintf("line %d: this mapping has more than %d keys", node.Line, maxKeys))
		}
		lines := map[string]int{}
		for pair := range slices.Chunk(node.Content, 2) {
			if first, repeated := lines[pair[0].Value]; repeated {
				faults = append(faults, fmt.Sprintf("line %d: mapping key %q already defined at line %d", pair[0].Line, pair[0].Value, first))
			} else {
				lines[pair[0].Value] = pair[0].Line
			}
		}
	}
	for _, child := range node.Content {
		faults = appendFaults(faults, child)
	}
	return faults
}
