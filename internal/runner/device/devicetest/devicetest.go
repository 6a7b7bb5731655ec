// Package devicetest makes scripted driver tools.
package devicetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/testenv"
)

// Tool is a shell script that stands in for a driver's tool. It runs in a folder of its own.
type Tool struct{ Dir string }

// New makes a tool of a script.
func New(t testing.TB, name, script string) Tool {
	t.Helper()
	return Tool{testenv.Tree(t, map[string]string{name: "#!/bin/sh\ncd \"${0%/*}\"; echo >>calls\n" + script + "\n"})}
}

// Printing makes a tool that prints the outputs in turn, and then the last one for ever.
func Printing(t testing.TB, name string, outputs ...string) Tool {
	t.Helper()
	tool := New(t, name, `n=$(($(wc -l <calls))); [ -f $n ] || n=`+strconv.Itoa(len(outputs))+`; cat $n`)
	for i, output := range outputs {
		testenv.Write(t, tool.Dir, map[string]string{strconv.Itoa(i + 1): output})
	}
	return tool
}

// On returns the environment env with the tool first on its PATH.
func (t Tool) On(env []string) (changed []string) {
	for _, pair := range env {
		if rest, found := strings.CutPrefix(pair, "PATH="); found {
			pair = "PATH=" + t.Dir + string(os.PathListSeparator) + rest
		}
		changed = append(changed, pair)
	}
	return changed
}

// Calls counts how often the tool has been run.
func (t Tool) Calls() int {
	lines, _ := os.ReadFile(filepath.Join(t.Dir, "calls")) // there is none before the first call
	return len(lines)
}

// NPUs returns the output of `npu-smi info` for healthy chips of 100000 MiB, of which the given percentages are in use.
func NPUs(percentUsed ...int) string {
	var table strings.Builder
	table.WriteString("| NPU  Name | Health | Power(W)  Temp(C)  Hugepages-Usage(page)|\n")
	table.WriteString("| Chip      | Bus-Id | AICore(%)  Memory-Usage(MB)  HBM-Usage(MB) |\n+====+\n")
	for i, percent := range percentUsed {
		fmt.Fprintf(&table, "| %d  910B4 | OK | 90.1  40  0 / 0 |\n", i+4)
		fmt.Fprintf(&table, "| 0 | 0000:0%d:00.0 | 0  0 / 0  %d/ 100000 |\n+====+\n", i, percent*1000)
	}
	return table.String()
}
