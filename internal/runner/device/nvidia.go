package device

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A GPU that needs a reset can still report its memory, but not its performance state: hence pstate.
const nvidiaFields = "index,uuid,name,memory.total,memory.used,memory.free,pstate"

// nvidiaFaults stand in place of a value when the GPU is at fault. Other placeholders only mean unknown.
var nvidiaFaults = []string{"[GPU requires reset]", "[GPU is lost]", "[Unknown Error]", "ERR!"}

// parseNvidia reads nvidia-smi's line of nvidiaFields for each GPU.
func parseNvidia(output string) ([]Device, error) {
	var devices []Device
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		fields := strings.Split(line, ", ")
		id := count(fields[0])
		if id == nil && !strings.HasPrefix(line, "Unable to") {
			continue // a notice, such as the loader's
		}
		if id == nil || len(fields) < 5 {
			return nil, fmt.Errorf("prints the line %q, which describes no GPU", line)
		}
		device := Device{ID: *id, uuid: fields[1], Name: fields[2], Health: "OK", Healthy: true}
		device.setMemory(fields[4], fields[3])
		for _, field := range fields {
			if slices.Contains(nvidiaFaults, field) {
				device.Health, device.Healthy = strings.Trim(field, "[]"), false
			}
		}
		devices = append(devices, device)
	}
	if devices == nil {
		return nil, errors.New("lists no device")
	}
	return devices, nil
}
