package workertest

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"sync"
)

type object = map[string]any

// token is a part of a workflow as GitHub's parser gives it, with its expressions not yet evaluated.
type token = json.RawMessage

type workflow struct {
	Name   string
	On     map[string]json.RawMessage
	Tokens map[string]token // by top-level key
	Jobs   []*jobDefinition
}

type jobDefinition struct {
	ID     string
	Name   string // as written
	Needs  []string
	If     token
	Uses   string
	Tokens map[string]token // by key
	Steps  json.RawMessage  // as the worker wants them
}

// parser talks to js/parser.mjs.
type parser struct {
	mu       sync.Mutex
	requests *json.Encoder
	answers  *json.Decoder
	parsed   sync.Map // workflows by their text
}

// startParser starts a process that ends with the tests.
func startParser() (*parser, error) {
	cmd := exec.Command(tools("node", "bin", "node"), built("parser.js"))
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &parser{requests: json.NewEncoder(in), answers: json.NewDecoder(out)}, cmd.Start()
}

func (p *parser) call(request object, result any) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.requests.Encode(request); err != nil {
		return err
	}
	var answer struct {
		Value json.RawMessage
		Error string
	}
	if err := p.answers.Decode(&answer); err != nil {
		return err
	}
	if answer.Error != "" {
		return errors.New(answer.Error)
	}
	return json.Unmarshal(answer.Value, result)
}

func (p *parser) parse(path, content string) (*workflow, error) {
	if known, found := p.parsed.Load(content); found {
		return known.(*workflow), nil
	}
	parsed := &workflow{}
	if err := p.call(object{"parse": object{"name": path, "content": content}}, parsed); err != nil {
		return nil, err
	}
	p.parsed.Store(content, parsed)
	return parsed, nil
}

// evaluate leaves result as it is if the workflow has no such token. status holds the values of success() and its kin.
func (p *parser) evaluate(t token, contexts object, status map[string]bool, result any) error {
	if t == nil {
		return nil
	}
	return p.call(object{"token": t, "contexts": contexts, "status": status}, result)
}

// truthy is GitHub's reading of a value as a condition.
func truthy(value any) bool { return value != nil && value != false && value != "" && value != 0.0 }
