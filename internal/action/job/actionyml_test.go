package job

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/testenv"
)

// GitHub does not export a composite action's inputs by itself.
func TestActionPassesEachInputByEnvironment(t *testing.T) {
	var action struct {
		Inputs map[string]any
		Runs   struct {
			Steps []struct {
				Run, Uses string
				Env       map[string]string
			}
		}
	}
	text, _ := os.ReadFile(filepath.Join(testenv.Root(), "action.yml"))
	if err := yaml.Unmarshal(text, &action); err != nil {
		t.Fatal(err)
	}
	delete(action.Inputs, "token")
	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") || step.Uses != "" {
			t.Errorf("a step pastes an expression into a script, or uses another action: %+v", step)
		}
		for variable, value := range step.Env {
			if input := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(variable, "INPUT_"), "_", "-")); value == "${{ inputs."+input+" }}" {
				delete(action.Inputs, input)
			}
		}
	}
	for variable := range action.Runs.Steps[0].Env {
		if !withheld(variable + "=x") {
			t.Errorf("tests inherit %s", variable)
		}
	}
	if len(action.Inputs) > 0 {
		t.Errorf("never passed on: %v", action.Inputs)
	}
}
