package github_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// samples has values of every JSON type, among them some that any field in use would take.
var samples = value(decode[[]any]([]byte(`[
	null, true, false, 7, 1.5, "x", "eA==", "dirty", "Bot", "open", "internal", "Organization", "merge_queue",
	"https://example.invalid/7", "2001-02-03T04:05:06Z",
	[], ["x"], [7], [{"name": "x", "number": 7, "sha": "x"}], {}, {"login": "x", "full_name": "x", "id": 7, "+1": 7},
	{"type": "Organization", "required_status_checks": [{"context": "x"}]}
]`)))

func decode[T any](text []byte) (decoded T, err error) {
	err = json.Unmarshal(text, &decoded)
	return decoded, err
}

// A reader returns what shardline makes of a document, and whether it could not decode it.
type reader func(document []byte) (result any, stopped bool)

// onlyUsedFieldsCanStop replaces each field of the documents by each sample. A field that can stop the reader must be
// in use: some sample in its place changes the result. Those within unseen are used in ways that it cannot show.
func onlyUsedFieldsCanStop(t *testing.T, documents []any, read reader, unseen ...string) {
	t.Helper()
	stops, used := map[string]bool{}, map[string]bool{}
	for _, document := range documents {
		original, _ := read(value(json.Marshal(document)))
		eachField(document, "", func(path string, object map[string]any, key string) {
			if _, tried := stops[path]; !tried {
				stops[path] = slices.ContainsFunc(samples, func(sample any) bool {
					_, stopped := read(value(json.Marshal(only(document, path, sample))))
					return stopped
				})
			}
			kept := object[key]
			used[path] = used[path] || stops[path] && slices.ContainsFunc(samples, func(sample any) bool {
				object[key] = sample
				result, stopped := read(value(json.Marshal(document)))
				return !stopped && !reflect.DeepEqual(result, original)
			})
			object[key] = kept
		})
	}
	for _, path := range slices.Sorted(maps.Keys(stops)) {
		within := func(field string) bool { return strings.HasPrefix(path+".", "."+field+".") }
		if stops[path] && !used[path] && !slices.ContainsFunc(unseen, within) {
			t.Errorf("the field %s is not used, and yet its type matters", path)
		}
	}
}

// only returns a document with the sample at a path, and for speed nothing else but empty objects beside the path.
func only(document any, path string, sample any) any {
	if path == "" {
		return sample
	}
	if items, isArray := document.([]any); isArray {
		var pruned []any
		for _, item := range items {
			pruned = append(pruned, only(item, path, sample))
		}
		return pruned
	}
	object, _ := document.(map[string]any)
	pruned := map[string]any{}
	for key, field := range object {
		if _, isObject := field.(map[string]any); isObject {
			pruned[key] = struct{}{}
		}
	}
	key, _, _ := strings.Cut(path[1:], ".")
	pruned[key] = only(object[key], path[1+len(key):], sample)
	return pruned
}

// eachField visits the fields at any depth. The items of an array share its path.
func eachField(document any, path string, visit func(path string, object map[string]any, key string)) {
	switch document := document.(type) {
	case []any:
		for _, item := range document {
			eachField(item, path, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(document)) {
			visit(path+"."+key, document, key)
			eachField(document[key], path+"."+key, visit)
		}
	}
}

// at returns the value at a path such as issue.user.login, or nil.
func at(document any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		object, _ := document.(map[string]any)
		document = object[key]
	}
	return document
}
