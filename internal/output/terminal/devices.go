package terminal

import (
	"io"
	"slices"

	"github.com/shardline/shardline/internal/runner/device"
)

// Devices writes a table of devices, and says which of them are visible.
func Devices(w io.Writer, devices, visible []device.Device) {
	figure := func(mb *int) any {
		if mb == nil {
			return "unknown"
		}
		return *mb
	}
	listing := NewTable(w, "id", "name", "used MiB", "total MiB", "health", "visible")
	for _, d := range devices {
		shown := "no"
		if slices.ContainsFunc(visible, func(other device.Device) bool { return other.ID == d.ID }) {
			shown = "yes"
		}
		listing.AppendRow([]any{d.ID, d.Name, figure(d.UsedMB), figure(d.TotalMB), d.Health, shown})
	}
	listing.Render()
}
