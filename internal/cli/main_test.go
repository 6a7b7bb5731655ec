package cli

import (
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.RunTests(m, Main) }
