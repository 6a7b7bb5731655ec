package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/text/suggest"
	"github.com/shardline/shardline/shards"
)

type findings struct {
	file     string
	lines    map[string]int // of the keys that were written, by path
	failed   map[string]bool
	problems Problems
}

// place is a key of the configuration, whether or not it was written.
type place struct {
	*findings
	path string
	line int
}

// key returns the place of a key below this one. One that was not written gets its parent's line.
func (p place) key(name string) place {
	p.path = strings.TrimPrefix(p.path+"."+name, ".")
	if line, written := p.lines[p.path]; written {
		p.line = line
	}
	return p
}

// failf reports a fault of this key, unless it has one already. The message continues the key's name.
func (p place) failf(format string, args ...any) {
	if !p.failed[p.path] {
		p.failed[p.path] = true
		message := strings.TrimSpace(p.path + " " + fmt.Sprintf(format, args...))
		p.problems = append(p.problems, shards.Problem{File: p.file, Line: p.line, Message: message})
	}
}

// decode walks down to single values before it calls the YAML library, so that each fault gets its key and line.
func (p place) decode(node *yaml.Node, into reflect.Value) {
	if node.Alias != nil {
		node = node.Alias
	}
	_, custom := into.Addr().Interface().(yaml.Unmarshaler)
	switch kind := into.Kind(); {
	case node.Tag == "!!null":
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		p.decode(node, into.Elem())
	case !custom && (kind == reflect.Struct || kind == reflect.Map):
		p.decodeMapping(node, into)
	case !custom && kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			p.written(strconv.Itoa(i+1), item).decode(item, into.Index(i))
		}
	default:
		p.decodeValue(node, into)
	}
}

func (p place) written(name string, node *yaml.Node) place {
	p.lines[p.key(name).path] = node.Line
	return p.key(name)
}

func (p place) decodeMapping(node *yaml.Node, into reflect.Value) {
	var values map[string]yaml.Node
	if node.Decode(&values) != nil {
		p.failf("must be a mapping of keys to values")
		return
	}
	keys := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		keys[pair[0].Value] = pair[0]
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	fields := fieldsByKey(into.Type())
	for name, value := range values {
		at := p.written(name, &value)
		if key := keys[name]; key != nil { // a merged key has no node here
			at = p.written(name, key)
		}
		if field, known := fields[name]; known {
			at.decode(&value, into.FieldByIndex(field.Index))
		} else if into.Kind() == reflect.Map {
			element := reflect.New(into.Type().Elem()).Elem()
			at.decode(&value, element)
			into.SetMapIndex(reflect.ValueOf(name), element)
		} else {
			at.failf("is an unknown key%s", choices(name, slices.Sorted(maps.Keys(fields))))
		}
	}
}

func fieldsByKey(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
				fields[name] = field
			}
		}
	}
	return fields
}

func (p place) decodeValue(node *yaml.Node, into reflect.Value) {
	err := node.Decode(into.Addr().Interface())
	_, wrongType := errors.AsType[*yaml.TypeError](err)
	switch kind := into.Kind(); {
	case kind == reflect.Int && (wrongType || node.Tag == "!!float"):
		p.failf("must be a whole number")
	case wrongType && kind == reflect.Float64:
		p.failf("must be a number")
	case wrongType && kind == reflect.Bool:
		p.failf("must be true or false")
	case wrongType && kind == reflect.Slice:
		p.failf("must be a list, such as [a, b]")
	case wrongType:
		p.failf("must be a string; put it in quotes")
	case err != nil:
		p.failf("%v", err)
	}
}

// choices ends a message about a wrong name with the nearest right one, or else with all of them.
func choices(name string, known []string) string {
	if hint := suggest.DidYouMean(name, known); hint != "" {
		return hint
	}
	return "; use one of " + strings.Join(known, ", ")
}
