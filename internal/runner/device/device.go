// Package device reads the state of a machine's accelerators from their driver's tool, and waits until they are fit to use.
package device

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/shardline/shardline/internal/machine"
)

// Device is one chip as its driver's tool describes it. Memory is in MiB, and nil where the tool does not know it.
type Device struct {
	ID      int    `json:"id"` // the number that selects the device in this container
	TotalMB *int   `json:"total_mb"`
	UsedMB  *int   `json:"used_mb"`
	Healthy bool   `json:"healthy"`
	Name    string `json:"-"`
	Health  string `json:"-"` // in the tool's words

	uuid  string
	alias string // how the visibility variable names the device, if not by ID
}

// Selector returns the entry of a visibility variable that selects the device.
func (d Device) Selector() string {
	if d.alias != "" {
		return d.alias
	}
	return strconv.Itoa(d.ID)
}

// free returns the share of the device's memory that is free, if that is known.
func (d Device) free() (share float64, known bool) {
	if d.TotalMB == nil || d.UsedMB == nil {
		return 0, false
	}
	return float64(*d.TotalMB-*d.UsedMB) / float64(*d.TotalMB), true
}

// setMemory takes the tool's two figures. Whatever is no number means unknown, and so does a total of 0.
func (d *Device) setMemory(used, total string) {
	d.UsedMB, d.TotalMB = count(used), count(total)
	if d.TotalMB != nil && *d.TotalMB == 0 {
		d.UsedMB, d.TotalMB = nil, nil
	}
}

func count(text string) *int {
	number, err := strconv.Atoi(text)
	if err != nil || number < 0 {
		return nil
	}
	return &number
}

// Driver is what differs between kinds of accelerator.
type Driver struct {
	Tool     string // the program that lists the devices
	Variable string // the environment variable that limits a program to some of them

	args    []string
	parse   func(output string) ([]Device, error)
	ascends bool              // the variable's ids must ascend
	extra   map[string]string // settings that make the runtime number devices as the tool does
}

var drivers = map[string]Driver{
	"npu": {
		Tool: "npu-smi", args: []string{"info"}, parse: parseNPU,
		Variable: "ASCEND_RT_VISIBLE_DEVICES", ascends: true,
	},
	"cuda": {
		Tool: "nvidia-smi", args: []string{"--query-gpu=" + nvidiaFields, "--format=csv,noheader,nounits"}, parse: parseNvidia,
		Variable: "CUDA_VISIBLE_DEVICES", extra: map[string]string{"CUDA_DEVICE_ORDER": "PCI_BUS_ID"},
	},
}

// DriverOf returns the driver of a backend, or an error if its devices cannot be read.
func DriverOf(backend string) (Driver, error) {
	driver, found := drivers[backend]
	if !found {
		return Driver{}, fmt.Errorf("no reader for the devices of backend %q: there is one for %s", backend, strings.Join(slices.Sorted(maps.Keys(drivers)), " and "))
	}
	return driver, nil
}

// Installed returns the one driver whose tool is on PATH.
func Installed() (Driver, error) {
	found := slices.DeleteFunc(slices.Collect(maps.Values(drivers)), func(driver Driver) bool {
		_, err := exec.LookPath(driver.Tool)
		return err != nil
	})
	switch len(found) {
	case 0:
		return Driver{}, faultf("neither npu-smi nor nvidia-smi is on PATH")
	case 1:
		return found[0], nil
	}
	return Driver{}, errors.New("both npu-smi and nvidia-smi are on PATH: name a backend")
}

func faultf(format string, args ...any) error {
	return machine.Fault(fmt.Errorf(format, args...))
}
