package manifest

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/shards"
)

const cpuKey = "cpu_x0"

// route is an entry of runner_mapping.
type route struct {
	Default string
	For310P string `yaml:"310p"`
	pattern *regexp.Regexp
}

func (m *Manifest) compileRoutes() error {
	mapping := m.tables.Mapping
	if len(mapping.Content) > 0 && mapping.Kind != yaml.MappingNode {
		return m.errorf(mapping.Line, "runner_mapping must map patterns to runners")
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		pattern, err := regexp.Compile(pair[0].Value)
		if err != nil {
			return m.errorf(pair[0].Line, "%v; write the pattern in RE2's syntax", err)
		}
		r := route{pattern: pattern}
		if pair[1].Decode(&r) != nil {
			return m.errorf(pair[1].Line, "a pattern's runners must be written like {default: a2_x1, 310p: 310p_x1}")
		}
		for _, key := range []string{r.Default, r.For310P} {
			_, _, valid := splitKey(key)
			if !valid && key != "" {
				return m.errorf(pair[1].Line, "%q is no runner key; write a chip and a count, such as a2_x1", key)
			}
		}
		m.routes = append(m.routes, r)
	}
	slices.SortStableFunc(m.routes, func(a, b route) int { return len(b.pattern.String()) - len(a.pattern.String()) })
	return nil
}

// route returns a target's routing key, by the longest pattern found in its path, or "" if it has none.
func (m *Manifest) route(target string) string {
	file := pathOf(target)
	fallback := ""
	if within(file, unitTests) {
		fallback = cpuKey
	}
	for _, r := range m.routes {
		if !r.pattern.MatchString(file) {
			continue
		}
		if r.For310P != "" && strings.Contains(path.Base(file), "_310p") {
			return r.For310P
		}
		return cmp.Or(r.Default, fallback)
	}
	return fallback
}

// splitKey takes apart a routing key such as a2_x1.
func splitKey(key string) (chip string, count int, valid bool) {
	at := strings.LastIndex(key, "_x")
	if at <= 0 {
		return "", 0, false
	}
	count, err := strconv.Atoi(key[at+len("_x"):])
	return key[:at], count, err == nil && count >= 0 && shards.ValidName(key)
}

func backendOf(key string) string {
	chip, _, _ := splitKey(key)
	if chip == "cpu" {
		return "cpu"
	}
	return "npu"
}
