package main

import (
	"context"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/shardline/shardline/internal/sim"
)

func (r report) paidTwice(w sim.Workload) error {
	waste, err := w.PaidTwice(context.Background())
	if err != nil {
		return err
	}
	theirs := minutes(waste.Restart)
	r.table("Device-minutes paid twice", table.Row{"trouble at the end of a file", "SGLang", "shardline"}, []table.Row{
		{"the floor: one set-up and the file", "", minutes(waste.Floor)},
		{"machine fault, seen at once on the second try", theirs, against(waste.Restart, waste.SeenFault)},
		{"machine fault, at the end of the second try too", theirs, against(waste.Restart, waste.HiddenFault)},
		{"flake", theirs, against(waste.Restart, waste.Flake)},
		{"lost runner: its own shard", theirs, against(waste.Restart, waste.LostShard)},
		{"lost runner: with the shards cancelled beside it", theirs, against(waste.Restart, waste.LostShard+waste.LostSiblings)},
	})
	return nil
}
