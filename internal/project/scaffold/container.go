package scaffold

import (
	"strings"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/shards"
)

// containerOptions returns, in lines, the options of docker create that give a job the pool's devices.
func containerOptions(pool shards.Pool) []string {
	options := backend.Named(pool.Backend).ContainerOptions
	if pool.Devices == 0 || options == nil {
		return nil
	}
	return options(pool.Devices)
}

// containerAdvice returns the comments about the container options of the pools.
func containerAdvice(pools shards.Pools) string {
	var advice []string
	for _, pool := range pools {
		if containerOptions(pool) != nil {
			advice = append(advice, backend.Named(pool.Backend).ContainerAdvice)
		}
	}
	return strings.Join(sortedSet(advice), "")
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
