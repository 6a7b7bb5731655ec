// Package shards is shardline's model of a run. [NewPlan] cuts registered tests into shards, a [Journal]
// records every try at them, and [Judge] compares the two and gives the [Verdict].
//
// Everything here is a function of plain values: the package starts no process, opens no file and reads no
// clock. Times are seconds. Paths are relative to the repository's root and use "/".
package shards
