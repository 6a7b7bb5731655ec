package main

import (
	"fmt"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/shardline/shardline/bench/sim"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/output/format"
)

// faults plays runs with good code while transfers fail and runners die.
func (r report) faults(baseline, ours sim.Pipeline) {
	attempts := config.Watch{}.MaxAttempts()
	header := table.Row{"faults", "no person", fmt.Sprintf("with `attempts: %d`", attempts+2)}
	header = append(header, "to green", "95% within", "device-min")
	for _, setting := range []struct {
		name  string
		model sim.Model
	}{
		{fmt.Sprintf("a job waits %d s for its runner", meanWait), sim.Model{Wait: meanWait}},
		{"a shared fleet at 80% load", sim.Model{Fleet: sim.FleetFor(baseline, 0.8, r.random)}},
	} {
		var rows []table.Row
		add := func(name string, p sim.Pipeline, faults sim.Faults) {
			setting.model.Faults = &faults
			got := p.MeasureWithFaults(setting.model, 2*r.runs, r.random)
			rows = append(rows, table.Row{
				name, format.Percent(got.GreenWithoutPerson(attempts)),
				format.Percent(got.GreenWithoutPerson(attempts + 2)),
				minutes(got.Green), minutes(got.SlowGreen), minutes(got.Spent),
			})
		}
		scenarios := sim.Scenarios()
		add("SGLang: none", baseline, sim.Faults{})
		add("SGLang: lost jobs", baseline, scenarios[0].Faults) // it makes no transfers
		add("shardline: none", ours, sim.Faults{})
		for _, scenario := range scenarios {
			add("shardline: "+scenario.Name, ours, scenario.Faults)
		}
		r.table("Trouble with the fleet: "+setting.name, header, rows)
	}
}
