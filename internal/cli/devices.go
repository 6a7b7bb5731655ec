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

// driverFlags say which driver's tool to ask.
type driverFlags struct {
	backend string
	timeout time.Duration
}

func (f *driverFlags) driver() (device.Driver, error) {
	switch {
	case f.timeout <= 0:
		return device.Driver{}, errors.New("--timeout must be above 0")
	case f.backend == "":
		return device.Installed()
	}
	return device.DriverOf(strings.ToLower(f.backend))
}

func newDevicesCommand(w *workspace.Workspace) *cobra.Command {
	var flags driverFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "devices",
		Short:   "List this machine's accelerators, with their memory and health",
		Example: "  shardline devices\n  shardline devices --backend npu --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runDevices(cmd.Context(), w, flags, asJSON)
		},
	}
	cmd.PersistentFlags().StringVar(&flags.backend, "backend", "",
		strings.Join(backend.NamesWithDriver(), " or ")+" (default: the one whose tool is on PATH)")
	cmd.PersistentFlags().DurationVar(&flags.timeout, "timeout", device.DefaultTimeout,
		"how long the driver's tool may take")
	addJSONFlag(cmd, &asJSON)
	cmd.AddCommand(newDevicesWaitCommand(w, &flags))
	return cmd
}

func runDevices(ctx context.Context, w *workspace.Workspace, flags driverFlags, asJSON bool) error {
	driver, err := flags.driver()
	if err != nil {
		return err
	}
	devices, err := driver.Query(ctx, w.Env, flags.timeout)
	if err != nil {
		return err
	}
	visible, warning := driver.Visible(devices, w.Env)
	if warning != "" {
		w.Logf("warning: %s", warning)
	}
	if asJSON {
		return w.PrintJSON(devices)
	}
	terminal.Devices(w.Stdout, devices, visible)
	return nil
}
