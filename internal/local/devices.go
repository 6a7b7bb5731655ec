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
	"github.com/shardline/shardline/internal/device"
	"github.com/shardline/shardline/internal/runner"
	"github.com/shardline/shardline/internal/schedule"
	"github.com/shardline/shardline/shards"
)

// job is a test that needs devices.
type job struct {
	shard shards.Shard // the plan's, cut down to this test
	need  int
	// journal is the job's own, as reading all results again for each job would take quadratic time.
	journal *shards.Journal
}

// bench runs the tests of one backend side by side, each on devices of its own.
type bench struct {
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
func (b *bench) run(ctx context.Context, jobs []job) error {
	if err := b.survey(ctx, jobs); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	waiting, ended := b.queue(jobs), make(chan ending)
	for running := 0; ; {
		next := slices.IndexFunc(waiting, func(j job) bool { return j.need <= len(b.idle) })
		if next >= 0 && running < b.limit && ctx.Err() == nil {
			j, devices := waiting[next], b.take(waiting[next].need)
			waiting, running = slices.Delete(waiting, next, next+1), running+1
			go func() { ended <- b.try(ctx, j, devices) }()
			continue
		}
		if running == 0 {
			break
		}
		end := <-ended
		running--
		b.putBack(end.devices, end.unfit)
		if end.err != nil {
			cancel(end.err)
		} else if len(end.unfit) > 0 {
			waiting = slices.Insert(waiting, 0, end.job) // there are fewer devices each time, so this ends
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return b.giveUp(waiting)
}

// survey finds the devices to use. Those that someone else is using are left alone, unless a job cannot run without them.
func (b *bench) survey(ctx context.Context, jobs []job) error {
	all, err := b.driver.Query(ctx, b.host.Env, device.DefaultTimeout)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		b.setAside = append(b.setAside, err.Error())
		return nil
	}
	visible, trap := b.driver.Visible(all, b.host.Env)
	if trap != "" {
		b.setAside = append(b.setAside, trap)
	}
	unfit, sick := device.Unfit(visible, b.freeMemory(jobs[0])), device.Unfit(visible, 0)
	if slices.ContainsFunc(jobs, func(j job) bool { return j.need > len(visible)-len(unfit) && j.need <= len(visible)-len(sick) }) {
		unfit = sick
	}
	b.putBack(visible, unfit)
	return nil
}

func (b *bench) freeMemory(j job) float64 {
	return b.host.Config.SettingsFor(b.host.Plan.Pipeline, j.shard.Pool, j.shard.Tests[0].Suite).FreeMemory
}

// queue orders the jobs for the shortest run. Those that cannot run come last.
func (b *bench) queue(jobs []job) []job {
	var fit, unfit, queue []job
	var sizes []schedule.Job
	for _, j := range jobs {
		if j.need > len(b.idle) {
			unfit = append(unfit, j)
		} else {
			fit, sizes = append(fit, j), append(sizes, schedule.Job{Devices: j.need, Seconds: j.shard.Tests[0].Estimate})
		}
	}
	for _, i := range schedule.Order(sizes, len(b.idle)) {
		queue = append(queue, fit[i])
	}
	return append(queue, unfit...)
}

// take prefers an aligned run of ids, such as the two chips of one card, as those have the fastest links.
func (b *bench) take(count int) []device.Device {
	start := 0
	for i := len(b.idle) - count; i >= 0; i-- {
		if first := b.idle[i].ID; first%count == 0 && b.idle[i+count-1].ID == first+count-1 {
			start = i
		}
	}
	taken := slices.Clone(b.idle[start : start+count])
	b.idle = slices.Delete(b.idle, start, start+count)
	return taken
}

func (b *bench) putBack(devices []device.Device, unfit map[int]error) {
	for _, d := range devices {
		if why := unfit[d.ID]; why != nil {
			b.host.Logf("setting a device aside: %v", why)
			b.setAside = append(b.setAside, why.Error())
		} else {
			b.idle = append(b.idle, d)
		}
	}
	slices.SortFunc(b.idle, func(a, b device.Device) int { return a.ID - b.ID })
}

func (b *bench) hostOf(j job) *runner.Host {
	host := *b.host
	host.Journal = j.journal
	return &host
}

// try runs the job as a shard of its own, which is named after its devices, such as npu.2+3.
func (b *bench) try(ctx context.Context, j job, devices []device.Device) ending {
	host, shard, selection := b.hostOf(j), j.shard, b.driver.Select(devices)
	host.Adjust = func(_ shards.PlannedTest, settings *config.Effective) { maps.Copy(settings.Env, selection) }
	var ids []string
	for _, d := range devices {
		ids = append(ids, strconv.Itoa(d.ID))
	}
	shard.ID = b.backend + "." + strings.Join(ids, "+")
	end := ending{job: j, devices: devices}
	end.err = host.With(shard, func(s *runner.Shard) error {
		err := runShard(ctx, s)
		if err == nil && s.Journal.Result(shard, shard.Tests[0]).HandedBack {
			end.unfit = b.recheck(ctx, j, devices)
		}
		return err
	})
	return end
}

// recheck returns which of a job's devices are unfit: all of them if the driver's tool has stopped answering.
func (b *bench) recheck(ctx context.Context, j job, devices []device.Device) map[int]error {
	all, err := b.driver.Query(ctx, b.host.Env, device.DefaultTimeout)
	visible, _ := b.driver.Visible(all, b.host.Env)
	unfit := device.Unfit(visible, b.freeMemory(j))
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
func (b *bench) giveUp(jobs []job) error {
	for _, j := range jobs {
		shortage := fmt.Sprintf("too few %s devices: %d needed, %d usable", b.backend, j.need, len(b.idle))
		why := errors.New(strings.Join(append([]string{shortage}, slices.Compact(slices.Clone(b.setAside))...), "; "))
		err := b.hostOf(j).HandBack(j.shard, runner.DeviceFailure(why))
		if _, recorded := errors.AsType[*runner.HandedBackError](err); !recorded {
			return err
		}
	}
	return nil
}
