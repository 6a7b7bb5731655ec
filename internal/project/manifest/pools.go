package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/shardline/shardline/internal/text/textfile"
	"github.com/shardline/shardline/shards"
)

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
		i := slices.IndexFunc(runners, func(r runner) bool {
			return r.Chip == chip && (chip == "cpu" || r.Count == count)
		})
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
