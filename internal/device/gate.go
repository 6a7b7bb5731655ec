package device

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultFree is the share of each device's memory that the gate asks to be free.
	DefaultFree = 0.7
	// DefaultPatience is how long the gate waits for memory.
	DefaultPatience = 50 * time.Second

	pollInterval = time.Second
	// Waiting seldom cures a missing or sick device or a failing tool, so a few readings in a row settle those.
	sickReadings = 5
	// An idle device's memory varies a little. Growth beyond this share of it was left behind.
	leakShare = 0.02
)

// Gate holds work back until all the devices that it may use are healthy and free. It is not for concurrent use.
type Gate struct {
	Driver   Driver
	Env      []string      // the environment of the work, with its visibility variable
	Need     int           // the least number of devices
	Free     float64       // the share of each device's memory that must be free
	Patience time.Duration // how long to wait for that
	Timeout  time.Duration // how long the tool may take
	Logf     func(format string, args ...any)

	opened []Device // the devices as they were when the gate last opened
	unused *reading // what LeftBehind read, which spares the next Wait a query
}

type reading struct {
	devices []Device
	trap    string
	err     error
}

// Wait returns the devices once they are fit to use. Unless ctx ends, an error is a [Fault].
func (g *Gate) Wait(ctx context.Context) ([]Device, error) {
	start, sick, logged := time.Now(), 0, time.Time{}
	for {
		now := g.read(ctx)
		obstacle := g.unfit(now)
		if obstacle != nil {
			sick++
		} else {
			sick, obstacle = 0, g.occupied(now.devices)
		}
		waited := time.Since(start)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case obstacle == nil:
			g.open(now.devices)
			return now.devices, nil
		case waited >= g.Patience, sick >= sickReadings, errors.Is(obstacle, errNoAnswer):
			return nil, faultf("gave up on the devices after %s: %w", waited.Round(time.Second), obstacle)
		case time.Since(logged) >= 10*time.Second:
			logged = time.Now()
			g.Logf("waiting for the devices: %v", obstacle)
		}
		select {
		case <-time.After(min(pollInterval, g.Patience-waited)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// LeftBehind describes the memory that is in use now and was not when the gate last opened, or returns "".
// The next call of Wait starts from the same reading.
func (g *Gate) LeftBehind(ctx context.Context) string {
	now := g.read(ctx)
	g.unused = &now
	var leaks []string
	for _, after := range now.devices {
		i := slices.IndexFunc(g.opened, func(before Device) bool { return before.ID == after.ID })
		if i < 0 {
			continue
		}
		freeBefore, knownBefore := g.opened[i].free()
		freeAfter, knownAfter := after.free()
		if knownBefore && knownAfter && freeBefore-freeAfter > leakShare {
			leaks = append(leaks, fmt.Sprintf("%d MiB on device %d", *after.UsedMB-*g.opened[i].UsedMB, after.ID))
		}
	}
	return strings.Join(leaks, ", ")
}

func (g *Gate) read(ctx context.Context) reading {
	if kept := g.unused; kept != nil {
		g.unused = nil
		return *kept
	}
	all, err := g.Driver.Query(ctx, g.Env, g.Timeout)
	visible, trap := g.Driver.Visible(all, g.Env)
	return reading{visible, trap, err}
}

func (g *Gate) open(devices []Device) {
	for _, device := range devices {
		if _, known := device.free(); !known && g.opened == nil {
			g.Logf("%s does not know the memory of device %s, so that is not checked", g.Driver.Tool, device.Selector())
		}
	}
	g.opened = devices
}

// unfit returns what is wrong with the machine, memory aside.
func (g *Gate) unfit(now reading) error {
	if now.err != nil {
		return now.err
	}
	if len(now.devices) < g.Need {
		if now.trap != "" {
			return fmt.Errorf("too few devices: %d needed, %d visible (%s)", g.Need, len(now.devices), now.trap)
		}
		return fmt.Errorf("too few devices: %d needed, %d visible", g.Need, len(now.devices))
	}
	var sick []string
	for _, device := range now.devices {
		if !device.Healthy {
			sick = append(sick, fmt.Sprintf("device %d reports %s", device.ID, device.Health))
		}
	}
	if sick != nil {
		return fmt.Errorf("unhealthy device: %s", strings.Join(sick, ", "))
	}
	return nil
}

func (g *Gate) occupied(devices []Device) error {
	var busy []string
	for _, device := range devices {
		if free, known := device.free(); known && free < g.Free {
			busy = append(busy, fmt.Sprintf("device %d has %d of %d MiB in use (%.0f%% free)", device.ID, *device.UsedMB, *device.TotalMB, math.Floor(100*free)))
		}
	}
	if busy != nil {
		return fmt.Errorf("dirty device: %s, and %.4g%% must be free", strings.Join(busy, ", "), 100*g.Free)
	}
	return nil
}
