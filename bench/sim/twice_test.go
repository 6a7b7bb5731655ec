package sim_test

import (
	"testing"
)

func TestAFaultOnSGLangsSuitesCostsLittleMoreThanTheFloor(t *testing.T) {
	waste, err := sglang(t).PaidTwice(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if waste.Lost > 1.2*waste.Floor || waste.LostUnsaved > waste.Restart {
		t.Errorf("device-seconds paid twice for a lost runner: %+v", waste)
	}
	if waste.SeenFault > 1.15*waste.Floor || waste.HiddenFault > 0.6*waste.Restart || waste.Flake > waste.Floor || waste.Restart < 2.9*waste.Floor {
		t.Errorf("device-seconds paid twice: %+v", waste)
	}
}
