package action_test

import (
	"testing"

	"github.com/shardline/shardline/internal/cli"
	"github.com/shardline/shardline/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.RunTests(m, cli.Main) }
