package machine_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/shardline/shardline/internal/machine"
)

func TestFaultKeepsTheErrorAndSurvivesWrapping(t *testing.T) {
	err := fmt.Errorf("saving: %w", machine.Fault(fs.ErrPermission))
	if !machine.IsFault(err) || !errors.Is(err, fs.ErrPermission) || err.Error() != "saving: permission denied" {
		t.Errorf("got %v", err)
	}
	if machine.IsFault(fs.ErrPermission) || machine.IsFault(nil) || machine.Fault(nil) != nil {
		t.Error("an error that nobody marked is a fault")
	}
}
