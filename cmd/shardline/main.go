// Command shardline plans, runs and judges sharded tests on accelerator fleets.
package main

import (
	"os"
	"runtime/debug"

	"github.com/shardline/shardline/internal/cli"
	"github.com/shardline/shardline/internal/runner/proc"
)

func main() {
	proc.Supervise()
	debug.SetGCPercent(200) // most commands end within a tenth of a second, on a heap of a few megabytes
	os.Exit(cli.Main(os.Args[1:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
}
