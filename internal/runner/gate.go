package runner

import (
	"context"
	"fmt"
	"strings"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/runner/device"
	"github.com/shardline/shardline/shards"
)

// DeviceCheck keeps tests off devices that are sick or still in use.
type DeviceCheck interface {
	// Wait returns once the test's devices are fit to use, or a fault of the machine if they do not become so.
	Wait(ctx context.Context, test shards.PlannedTest) error
	// LeftBehind describes the device memory that the work of that name, which has just ended, has left in use.
	LeftBehind(ctx context.Context, name string) []string
}

// DeviceFailure describes a fault of the devices for the journal.
func DeviceFailure(fault error) *shards.Failure {
	lines := strings.Split(fault.Error(), "\n")
	return &shards.Failure{
		Cause: shards.CauseMachine, Kind: "device", Lines: lines[1:],
		Reason: strings.Join(lines[:min(len(lines), 3)], " "), // a driver's tool often gives its error on its second line
	}
}

type deviceCheck struct {
	gate    device.Checker
	machine *processes
	leaker  string // what has left memory behind since the gate last opened
}

// DriverOf returns the driver of a pool's devices. A pool has no gate if it has no devices, or none that can be read.
func DriverOf(pool config.Pool) (driver device.Driver, gated bool) {
	driver, err := device.DriverOf(pool.Backend)
	return driver, err == nil && pool.Devices > 0
}

func newDeviceCheck(pool config.Pool, machine *processes) DeviceCheck {
	driver, gated := DriverOf(pool)
	if !gated {
		return nil
	}
	return &deviceCheck{machine: machine, gate: device.Checker{Driver: driver, Need: pool.Devices, Timeout: device.DefaultTimeout, Logf: machine.Logf}}
}

func (g *deviceCheck) Wait(ctx context.Context, test shards.PlannedTest) error {
	settings := g.machine.settings(test)
	g.gate.Env, g.gate.Free, g.gate.Patience = g.machine.env(settings.Env), settings.FreeMemory, settings.DeviceWait
	_, err := g.gate.Wait(ctx)
	if err != nil && g.leaker != "" {
		return fmt.Errorf("after %s left memory behind, %w", g.leaker, err)
	}
	return err
}

func (g *deviceCheck) LeftBehind(ctx context.Context, name string) []string {
	leaks := g.gate.LeftBehind(ctx)
	if g.leaker = ""; len(leaks) > 0 {
		g.leaker = name
	}
	return leaks
}
