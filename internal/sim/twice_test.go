package sim_test

import (
	"testing"
)

func TestAFaultOnSGLangsSuitesCostsLittleMoreThanTheFloor(t *testing.T) {
	waste, err := sglang(t).PaidTwice(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if waste.SeenFault > 1.15*waste.Floor || waste.HiddenFault > 0.6*waste.Restart || waste.Flake > waste.Floor || waste.Restart < 2.9*waste.Floor {
		t.Errorf("device-seconds paid twice: %+v", waste)
	}
}
