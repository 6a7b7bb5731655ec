package doctor

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/github"
	"github.com/shardline/shardline/internal/text/yamldoc"
)

// usedAction is the value of a "uses" key: OWNER/NAME[/DIR]@REF, or ./DIR.
type usedAction struct{ owner, name, dir, ref string }

func parseUses(uses string) usedAction {
	if strings.HasPrefix(uses, "./") {
		return usedAction{dir: uses}
	}
	var action usedAction
	uses, action.ref, _ = strings.Cut(uses, "@")
	action.owner, uses, _ = strings.Cut(uses, "/")
	action.name, action.dir, _ = strings.Cut(uses, "/")
	return action
}

func (a usedAction) local() bool { return a.owner == "" }

func (a usedAction) repository() string { return a.owner + "/" + a.name }

func (a usedAction) outside(repository github.Settings) bool {
	return !a.local() && !strings.EqualFold(a.repository(), repository.FullName)
}

func (a usedAction) sameOwnerAs(repository github.Settings) bool {
	owner, _, _ := strings.Cut(repository.FullName, "/")
	return strings.EqualFold(a.owner, owner)
}

// usesIn returns the values of the "uses" keys in a workflow or an action. A text that is no YAML has none.
func usesIn(text string) (all []string) {
	var walk func(*yaml.Node)
	walk = func(node *yaml.Node) {
		for i, child := range node.Content {
			isValue := node.Kind == yaml.MappingNode && i%2 == 1
			if isValue && node.Content[i-1].Value == "uses" && child.Kind == yaml.ScalarNode {
				all = append(all, child.Value)
			}
			walk(child)
		}
	}
	documents, _ := yamldoc.Parse([]byte(text))
	for _, document := range documents {
		walk(document)
	}
	return all
}
