package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/shards"
)

// sharedMemory replaces Docker's 64 MB, too little for PyTorch's processes. It is a limit, and reserves nothing.
const sharedMemory = "--shm-size 16g"

// containerOptions returns, in lines, the options of docker create that give a job the pool's devices.
func containerOptions(pool shards.Pool) []string {
	switch {
	case pool.Devices == 0:
		return nil
	case pool.Backend == "npu":
		return append(npuOptions(pool.Devices), sharedMemory)
	case pool.Backend == "cuda":
		// Given a name alone, --env passes on the runner's own value, if it has one.
		return []string{"--gpus all --env CUDA_VISIBLE_DEVICES " + sharedMemory}
	default:
		return nil
	}
}

func npuOptions(devices int) (lines []string) {
	var chips []string
	for number := range devices {
		chips = append(chips, fmt.Sprintf("--device /dev/davinci%d", number))
	}
	for line := range slices.Chunk(chips, 4) {
		lines = append(lines, strings.Join(line, " "))
	}
	lines = append(lines, "--device /dev/davinci_manager --device /dev/devmm_svm --device /dev/hisi_hdc")
	// Read-only, because a pull request's code is root in the container.
	for _, path := range []string{
		"/usr/local/Ascend/driver", "/usr/local/dcmi", "/usr/local/bin/npu-smi", "/etc/ascend_install.info",
	} {
		lines = append(lines, fmt.Sprintf("--volume %[1]s:%[1]s:ro", path))
	}
	return lines
}

// HasContainer reports whether a pool of that backend gets container options.
func (p Proposal) HasContainer(backend string) bool {
	return slices.ContainsFunc(p.Pools, func(pool shards.Pool) bool {
		return pool.Backend == backend && containerOptions(pool) != nil
	})
}

// poolsWithoutImage names the pools whose container lacks only its image.
func poolsWithoutImage(c *config.Config) (names []string) {
	for name, pool := range c.Pools {
		if pool.Container.Options != "" && pool.Container.Image == "" {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}
