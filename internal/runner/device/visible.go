package device

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/runner/proc"
)

// Visible returns those of all devices that a program with the environment env may use, in the order in which it numbers them.
// If the variable hides more than its writer can have meant, trap says why.
func (d Driver) Visible(all []Device, env []string) (visible []Device, trap string) {
	value, set := proc.LookupEnv(env, d.Variable)
	if !set {
		return all, ""
	}
	if strings.TrimSpace(value) == "" {
		return nil, d.Variable + " is empty, which hides every device"
	}
	setting := d.Variable + "=" + value
	for entry := range strings.SplitSeq(value, ",") {
		device, found := d.find(all, strings.TrimSpace(entry), len(visible))
		switch {
		case !found:
			return visible, fmt.Sprintf("in %s, %q selects none of the %d devices listed, which hides every entry after it", setting, entry, len(all))
		case len(visible) > 0 && (visible[0].alias == "") != (device.alias == ""):
			return visible, setting + " mixes ids and UUIDs, so only those of the first kind count"
		case slices.ContainsFunc(visible, func(other Device) bool { return other.identity() == device.identity() }):
			return nil, setting + " names a device twice, which hides every device"
		case d.ascends && len(visible) > 0 && device.ID < visible[len(visible)-1].ID:
			return nil, setting + " does not ascend, which hides every device"
		}
		visible = append(visible, device)
	}
	return visible, ""
}

func (d Device) identity() string {
	return cmp.Or(d.uuid, d.Selector())
}

func (d Driver) find(all []Device, entry string, position int) (Device, bool) {
	if strings.HasPrefix(entry, "MIG-") && !d.ascends {
		// The tool's query describes whole GPUs only, so nothing is known of a slice.
		return Device{ID: position, Name: "MIG slice", Health: "OK", Healthy: true, uuid: entry, alias: entry}, true
	}
	id, byUUID := count(entry), strings.HasPrefix(entry, "GPU-") && entry != "GPU-"
	if end := strings.IndexFunc(entry, func(r rune) bool { return r < '0' || r > '9' }); end > 0 && !d.ascends {
		id = count(entry[:end]) // CUDA reads the digits and ignores the rest
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(device Device) bool {
		if byUUID {
			return !strings.HasPrefix(device.uuid, entry)
		}
		return id == nil || device.ID != *id
	})
	if len(matches) != 1 {
		return Device{}, false
	}
	if byUUID {
		matches[0].alias = entry
	}
	return matches[0], true
}

// Select returns the environment settings that limit a program to the given devices.
func (d Driver) Select(devices []Device) map[string]string {
	var entries []string
	for _, device := range slices.SortedStableFunc(slices.Values(devices), func(a, b Device) int { return cmp.Compare(a.ID, b.ID) }) {
		entries = append(entries, device.Selector())
	}
	settings := map[string]string{d.Variable: strings.Join(entries, ",")}
	maps.Copy(settings, d.extra)
	return settings
}
