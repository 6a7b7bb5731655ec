package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/runner/device"
	"github.com/shardline/shardline/internal/workspace"
)

// devicesOptions are those of devices. Its subcommand shares backend and timeout.
type devicesOptions struct {
	backend string
	timeout time.Duration
	json    bool
}

func (o *devicesOptions) driver() (device.Driver, error) {
	switch {
	case o.timeout <= 0:
		return device.Driver{}, errors.New("--timeout must be above 0")
	case o.backend == "":
		return device.Installed()
	}
	return device.DriverOf(strings.ToLower(o.backend))
}

func newDevicesCommand(w *workspace.Workspace) *cobra.Command {
	var options devicesOptions
	cmd := &cobra.Command{
		Use:     "devices",
		Short:   "List this machine's accelerators, with their memory and health",
		Example: "  shardline devices\n  shardline devices --backend npu --json",
		RunE:    runWith(w, &options, runDevices),
	}
	cmd.PersistentFlags().StringVar(&options.backend, "backend", "",
		strings.Join(backend.NamesWithDriver(), " or ")+" (default: the one whose tool is on PATH)")
	cmd.PersistentFlags().DurationVar(&options.timeout, "timeout", device.DefaultTimeout,
		"how long the driver's tool may take")
	addJSONFlag(cmd, &options.json)
	cmd.AddCommand(newDevicesWaitCommand(w, &options))
	return cmd
}

func runDevices(ctx context.Context, w *workspace.Workspace, options devicesOptions, _ []string) error {
	driver, err := options.driver()
	if err != nil {
		return err
	}
	devices, err := driver.Query(ctx, w.Env, options.timeout)
	if err != nil {
		return err
	}
	visible, warning := driver.Visible(devices, w.Env)
	if warning != "" {
		w.Logf("warning: %s", warning)
	}
	if options.json {
		return w.PrintJSON(devices)
	}
	terminal.Devices(w.Stdout, devices, visible)
	return nil
}
