// Package shards is shardline's model of a run, from the registered tests to the verdict.
//
//   - [NewPlan] cuts the [Test] values of a [Request] into a [Plan]: waves of shards, each for one runner of a [Pool].
//   - A [Journal] records every [Try] at the plan's tests, over all shards and attempts.
//   - [Plan.WithRecovery] adds a wave for the tests that still have no result.
//   - [Judge] compares the plan with the journal, and gives the [Verdict].
//   - [History.Fold] learns durations and failures from a verdict, for the next request.
//
// Plans, journal entries, verdicts and histories are stored as JSON, each with a version.
//
// Everything here is a function of plain values: the package starts no process, opens no file and reads no
// clock. Times are seconds. Paths are relative to the repository's root and use "/".
package shards
