package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/testenv"
)

func validate(t *testing.T, text string) error {
	t.Helper()
	var parsed jsonschema.Schema
	var document any
	encoded, _ := json.Marshal(Schema())
	if json.Unmarshal(encoded, &parsed) != nil || yaml.Unmarshal([]byte(text), &document) != nil {
		t.Fatal("the schema or the sample is malformed")
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(document)
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	for _, extra := range []string{
		"", "timeout: 1h30m", "env: {A: 1, B: true}", "suites: {x: }", "    label: run-ci", "gate: {cool-down: 0}",
		"quarantine: {t/a.py: {reason: slow, until: '2027-03-01'}}", "changes: {only: [{paths: a, backends: [npu]}]}",
		"retrys: 1", "timeout: 20", "timeout: soon", "retries: -1", "retries: 1.5", "command: python3", "    optional: maybe", "env: [A]",
	} {
		_, parseErr := Parse("c.yml", []byte(least+extra))
		if schemaErr := validate(t, least+extra); (parseErr == nil) != (schemaErr == nil) {
			t.Errorf("%q: the parser says %v, and the schema %v", extra, parseErr, schemaErr)
		}
	}
}

func TestSchemaTakesRealConfigurations(t *testing.T) {
	for _, file := range []string{
		filepath.Join(testenv.Root(), "examples/demo", DefaultPath),
		testenv.Shared(t, "data/sglang/shardline.yml"), testenv.Shared(t, "data/vllm-ascend/shardline.yml"),
	} {
		text, err := os.ReadFile(file)
		if err == nil {
			err = validate(t, string(text))
		}
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestSchemaKnowsNamesAndRequiredKeys(t *testing.T) {
	for text, valid := range map[string]bool{
		"pools: {a: {backend: npu, suites: x, runs-on: y}}":  true,
		"pools: {a: {backend: npuu, suites: x, runs-on: y}}": false,
		"pools: {a: {backend: npu, suites: x}}":              false,
		"pipelines: {pr: {suites: x, events: push}}":         true,
		"pipelines: {pr: {suites: x, events: [pusj]}}":       false,
	} {
		if err := validate(t, text); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
}
