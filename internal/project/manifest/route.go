package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/text/textfile"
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
		var r route
		var err error
		if r.pattern, err = regexp.Compile(pair[0].Value); err != nil {
			return m.errorf(pair[0].Line, "%v; write the pattern in RE2's syntax", err)
		}
		if pair[1].Decode(&r) != nil {
			return m.errorf(pair[1].Line, "a pattern's runners must be written like {default: a2_x1, 310p: 310p_x1}")
		}
		for _, key := range []string{r.Default, r.For310P} {
			if _, _, valid := splitKey(key); !valid && key != "" {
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
	file, fallback := pathOf(target), ""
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
	if chip, _, _ := splitKey(key); chip == "cpu" {
		return "cpu"
	}
	return "npu"
}

// Pools returns a pool for each routing key that has tests, sorted by name. Its runners are the first that fit in the
// runner_label.json beside the manifest, and it may hold as many at once as the manifest has partitions for it.
func (m *Manifest) Pools() (shards.Pools, error) {
	file := path.Join(path.Dir(m.file), "runner_label.json")
	runners, err := readRunners(m.fsys, file)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", file, err)
	}
	var pools shards.Pools
	for _, test := range m.Tests {
		key := test.Suite
		if _, known := pools.Named(key); known {
			continue
		}
		chip, count, _ := splitKey(key)
		i := slices.IndexFunc(runners, func(r runner) bool { return r.Chip == chip && (chip == "cpu" || r.Count == count) })
		if i < 0 {
			return nil, fmt.Errorf("%s has no runner for %s, which %s needs; add one", file, key, test.File)
		}
		pools = append(pools, shards.Pool{
			Name: key, Backend: test.Backend, Suites: shards.Globs{key}, RunsOn: []string{runners[i].label},
			Devices: count, MaxRunners: max(1, m.tables.Partition[key]),
		})
	}
	slices.SortFunc(pools, func(a, b shards.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return pools, nil
}

type runner struct {
	Chip  string
	Count int `json:"npu_num"`
	label string
}

// readRunners returns the runners in the file's order.
func readRunners(fsys fs.FS, file string) (runners []runner, err error) {
	text, err := textfile.ReadFS(fsys, file, maxSize)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, new(map[string]runner)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for _, err = decoder.Token(); err == nil && decoder.More(); {
		label, _ := decoder.Token() // the text is known to be a valid object
		r := runner{label: fmt.Sprint(label)}
		err = decoder.Decode(&r)
		runners = append(runners, r)
	}
	return runners, err
}
