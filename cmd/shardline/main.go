// Command shardline plans, runs and judges sharded tests on accelerator fleets.
package main

import (
	"os"

	"github.com/shardline/shardline/internal/cli"
	"github.com/shardline/shardline/internal/proc"
)

func main() {
	proc.Supervise()
	os.Exit(cli.Main(os.Args[1:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
}
