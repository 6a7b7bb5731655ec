package local

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/runner/device"
	"github.com/shardline/shardline/shards"
)

// job is a test that needs devices.
type job struct {
	shard shards.Shard // the plan's, cut down to this test
	need  int
	// journal is the job's own, as reading all results again for each job would take quadratic time.
	journal *shards.Journal
}

// rack is this machine's devices of one backend. It runs tests side by side, each on devices of its own.
type rack struct {
	host    *runner.Host
	backend string
	driver  device.Driver
	limit   int // of tests that run at once

	idle     []device.Device
	setAside []string // why devices are not used
}

// ending is how a job's turn on its devices ended.
type ending struct {
	job
	devices []device.Device
	unfit   map[int]error // by device id
	err     error
}

// run returns once every job has had its turn or is known to need more than the machine has.
func (r *rack) run(ctx context.Context, jobs []job) error {
	if err := r.survey(ctx, jobs); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	waiting, ended := r.queue(jobs), make(chan ending)
	for running := 0; ; {
		next := slices.IndexFunc(waiting, func(j job) bool { return j.need <= len(r.idle) })
		if next >= 0 && running < r.limit && ctx.Err() == nil {
			j, devices := waiting[next], r.take(waiting[next].need)
			waiting, running = slices.Delete(waiting, next, next+1), running+1
			go func() { ended <- r.try(ctx, j, devices) }()
			continue
		}
		if running == 0 {
			break
		}
		end := <-ended
		running--
		r.putBack(end.devices, end.unfit)
		if end.err != nil {
			cancel(end.err)
		} else if len(end.unfit) > 0 {
			waiting = slices.Insert(waiting, 0, end.job) // there are fewer devices each time, so this ends
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return r.giveUp(waiting)
}

// survey finds the devices to use. Those that someone else is using are left alone, unless a job cannot run without them.
func (r *rack) survey(ctx context.Context, jobs []job) error {
	all, err := r.driver.Query(ctx, r.host.Env, device.DefaultTimeout)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		r.setAside = append(r.setAside, err.Error())
		return nil
	}
	visible, trap := r.driver.Visible(all, r.host.Env)
	if trap != "" {
		r.setAside = append(r.setAside, trap)
	}
	unfit, sick := device.Unfit(visible, r.freeMemory(jobs[0])), device.Unfit(visible, 0)
	if slices.ContainsFunc(jobs, func(j job) bool { return j.need > len(visible)-len(unfit) && j.need <= len(visible)-len(sick) }) {
		unfit = sick
	}
	r.putBack(visible, unfit)
	return nil
}

func (r *rack) freeMemory(j job) float64 {
	return r.host.Config.SettingsFor(r.host.Plan.Pipeline, j.shard.Pool, j.shard.Tests[0].Suite).FreeMemory
}

// queue orders the jobs for the shortest run. Those that cannot run come last.
func (r *rack) queue(jobs []job) []job {
	var fit, unfit, queue []job
	var sizes []demand
	for _, j := range jobs {
		if j.need > len(r.idle) {
			unfit = append(unfit, j)
		} else {
			fit, sizes = append(fit, j), append(sizes, demand{devices: j.need, seconds: j.shard.Tests[0].Estimate})
		}
	}
	for _, i := range bestOrder(sizes, len(r.idle)) {
		queue = append(queue, fit[i])
	}
	return append(queue, unfit...)
}

// take prefers an aligned run of ids, such as the two chips of one card, as those have the fastest links.
func (r *rack) take(count int) []device.Device {
	start := 0
	for i := len(r.idle) - count; i >= 0; i-- {
		if first := r.idle[i].ID; first%count == 0 && r.idle[i+count-1].ID == first+count-1 {
			start = i
		}
	}
	taken := slices.Clone(r.idle[start : start+count])
	r.idle = slices.Delete(r.idle, start, start+count)
	return taken
}

func (r *rack) putBack(devices []device.Device, unfit map[int]error) {
	for _, d := range devices {
		if why := unfit[d.ID]; why != nil {
			r.host.Logf("setting a device aside: %v", why)
			r.setAside = append(r.setAside, why.Error())
		} else {
			r.idle = append(r.idle, d)
		}
	}
	slices.SortFunc(r.idle, func(a, b device.Device) int { return a.ID - b.ID })
}

// try runs the job as a shard of its own, which is named after its devices, such as npu.2+3.
func (r *rack) try(ctx context.Context, j job, devices []device.Device) ending {
	host, shard, selection := withJournal(r.host, j.journal), j.shard, r.driver.Select(devices)
	host.Adjust = func(_ shards.PlannedTest, settings *config.Effective) { maps.Copy(settings.Env, selection) }
	var ids []string
	for _, d := range devices {
		ids = append(ids, strconv.Itoa(d.ID))
	}
	shard.ID = r.backend + "." + strings.Join(ids, "+")
	end := ending{job: j, devices: devices}
	end.err = host.With(shard, func(s *runner.Shard) error {
		err := runShard(ctx, s)
		if err == nil && s.Journal.Result(shard, shard.Tests[0]).HandedBack {
			end.unfit = r.recheck(ctx, j, devices)
		}
		return err
	})
	return end
}

// recheck returns which of a job's devices are unfit: all of them if the driver's tool has stopped answering.
func (r *rack) recheck(ctx context.Context, j job, devices []device.Device) map[int]error {
	all, err := r.driver.Query(ctx, r.host.Env, device.DefaultTimeout)
	visible, _ := r.driver.Visible(all, r.host.Env)
	unfit := device.Unfit(visible, r.freeMemory(j))
	own := map[int]error{}
	for _, d := range devices {
		if err != nil {
			own[d.ID] = err
		} else if unfit[d.ID] != nil {
			own[d.ID] = unfit[d.ID]
		}
	}
	return own
}

// giveUp records why the jobs were not run.
func (r *rack) giveUp(jobs []job) error {
	for _, j := range jobs {
		shortage := fmt.Sprintf("too few %s devices: %d needed, %d usable", r.backend, j.need, len(r.idle))
		why := errors.New(strings.Join(append([]string{shortage}, slices.Compact(slices.Clone(r.setAside))...), "; "))
		err := withJournal(r.host, j.journal).HandBack(j.shard, runner.DeviceFailure(why))
		if _, recorded := errors.AsType[*runner.HandedBackError](err); !recorded {
			return err
		}
	}
	return nil
}
