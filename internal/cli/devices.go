package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shardline/shardline/internal/backend"
	"github.com/shardline/shardline/internal/output/terminal"
	"github.com/shardline/shardline/internal/runner/device"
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

func (a *app) devicesCommand() *cobra.Command {
	var flags driverFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "devices",
		Short:   "List this machine's accelerators, with their memory and health",
		Example: "  shardline devices\n  shardline devices --backend npu --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			driver, err := flags.driver()
			if err != nil {
				return err
			}
			devices, err := driver.Query(cmd.Context(), a.env, flags.timeout)
			if err != nil {
				return err
			}
			visible, trap := driver.Visible(devices, a.env)
			if trap != "" {
				a.logf("warning: %s", trap)
			}
			if asJSON {
				return a.printJSON(devices)
			}
			terminal.Devices(a.stdout, devices, visible)
			return nil
		},
	}
	cmd.PersistentFlags().StringVar(&flags.backend, "backend", "",
		strings.Join(backend.NamesWithDriver(), " or ")+" (default: the one whose tool is on PATH)")
	cmd.PersistentFlags().DurationVar(&flags.timeout, "timeout", device.DefaultTimeout, "how long the driver's tool may take")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(a.devicesWaitCommand(&flags))
	return cmd
}

func (a *app) devicesWaitCommand(flags *driverFlags) *cobra.Command {
	gate := device.Checker{Env: a.env, Logf: a.logf}
	cmd := &cobra.Command{
		Use:   "wait",
		Short: "Wait until every visible device is healthy and free",
		Long: "Wait until every device that ASCEND_RT_VISIBLE_DEVICES or CUDA_VISIBLE_DEVICES leaves visible is healthy and free.\n" +
			"The status is 3 if there are too few, one is sick, or its memory is not freed in time.",
		Example: "  shardline devices wait --count 4 --free 0.9 --patience 3m && python3 serve.py",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if inRange := gate.Free >= 0 && gate.Free <= 1; !inRange {
				return fmt.Errorf("--free is a share from 0 to 1, such as 0.7, not %v", gate.Free)
			}
			if gate.Need < 1 || gate.Patience < 0 {
				return errors.New("--count must be at least 1, and --patience at least 0")
			}
			if gate.Driver, err = flags.driver(); err != nil {
				return err
			}
			gate.Timeout = flags.timeout
			devices, err := gate.Wait(cmd.Context())
			if err == nil {
				a.logf("devices ready: %d", len(devices))
			}
			return err
		},
	}
	cmd.Flags().IntVar(&gate.Need, "count", 1, "the least number of devices")
	cmd.Flags().Float64Var(&gate.Free, "free", device.DefaultFree, "the share of each device's memory that must be free")
	cmd.Flags().DurationVar(&gate.Patience, "patience", device.DefaultPatience, "how long to wait")
	return cmd
}
