package shards

import (
	"fmt"
	"strings"
)

// recoveryThrift is how many times its set-up a runner of the recovery wave should have to test. All of that set-up
// is paid twice, so runners are taken more sparingly than in the planned waves.
const recoveryThrift = 6

// WithRecovery returns the plan with a recovery wave. That spreads over each pool's runners the tests that have neither
// a result nor a failure that the journal's current attempt has confirmed. After such a failure the run is red whatever
// the wave finds, so it is empty unless the plan keeps going.
func (p *Plan) WithRecovery(journal *Journal) *Plan {
	recovered := *p
	recovered.Recovery = nil
	var pools Pools
	leftovers := map[string][]PlannedTest{}
	for _, shard := range p.Shards {
		for _, test := range shard.Tests {
			result := journal.Result(shard, test)
			confirmed := result.ConfirmedIn(journal.Attempt)
			if confirmed && !p.KeepGoing {
				return &recovered
			}
			if confirmed || !result.Blocks() && !result.HandedBack {
				continue
			}
			if leftovers[shard.Pool] == nil {
				pool, _ := p.Pools.Named(shard.Pool)
				pool.Name, pool.RunsOn = shard.Pool, shard.RunsOn
				pools = append(pools, pool)
			}
			leftovers[shard.Pool] = append(leftovers[shard.Pool], test)
		}
	}
	for _, pool := range withinMatrix(pools, leftovers) {
		pool.Setup *= recoveryThrift
		for i, bin := range packFor(pool, leftovers[pool.Name]) {
			recovered.Recovery = append(recovered.Recovery, newShard(fmt.Sprintf("%s-r%d", pool.Name, i+1), RecoveryWave, pool, bin))
		}
	}
	return &recovered
}

// IsRecoveryOf reports whether an ID is that of one of the pool's shards in the recovery wave.
func IsRecoveryOf(pool, shard string) bool {
	number, found := strings.CutPrefix(shard, pool+"-r")
	return found && number != "" && strings.Trim(number, "0123456789") == ""
}
