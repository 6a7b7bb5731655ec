package config

import "reflect"

type schema = map[string]any

// Schema returns the configuration's JSON Schema, for editors. It knows the keys and their types; what a value may
// be in the light of others is left to [Parse].
func Schema() map[string]any {
	root := schemaOf(reflect.TypeFor[Config]())
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "shardline configuration"
	return root
}

func schemaOf(t reflect.Type) schema {
	// YAML reads 1 and true as no strings, and the configuration takes them as text all the same.
	text := schema{"type": []string{"string", "number", "boolean"}}
	switch t {
	case reflect.TypeFor[List](), reflect.TypeFor[Globs](), reflect.TypeFor[Regexps]():
		return schema{"type": []string{"string", "array"}, "items": text}
	case reflect.TypeFor[Duration]():
		return schema{"type": []string{"string", "integer"}, "pattern": `^(0|([0-9.]+([hHmMsS]|ms))+)$`, "minimum": 0, "maximum": 0}
	case reflect.TypeFor[Date]():
		return schema{"type": "string", "format": "date"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Struct:
		properties := schema{}
		for key, field := range fieldsByKey(t) {
			property := schemaOf(field.Type)
			property["description"], properties[key] = field.Tag.Get("doc"), property
		}
		return schema{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	case reflect.Map:
		return schema{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem())}
	case reflect.Slice:
		return schema{"type": "array", "items": schemaOf(t.Elem())}
	case reflect.Bool:
		return schema{"type": "boolean"}
	case reflect.Int:
		return schema{"type": "integer", "minimum": 0}
	case reflect.Float64:
		return schema{"type": "number"}
	default:
		return text
	}
}
