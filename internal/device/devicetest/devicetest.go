// Package devicetest puts scripted driver tools on PATH.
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

// Install puts a shell script on PATH under the given name, and returns the folder that it lies in.
func Install(t testing.TB, name, script string) string {
	t.Helper()
	dir := testenv.Tree(t, map[string]string{name: "#!/bin/sh\n" + script + "\n"})
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return dir
}

// Script installs a tool that prints the outputs in turn, and then the last one for ever.
// The function that it returns counts the tool's calls.
func Script(t testing.TB, name string, outputs ...string) (calls func() int) {
	t.Helper()
	dir := Install(t, name, `cd "${0%/*}"; echo >>calls; n=$(($(wc -l <calls))); [ -f $n ] || n=`+strconv.Itoa(len(outputs))+`; cat $n`)
	for i, output := range outputs {
		testenv.Write(t, dir, map[string]string{strconv.Itoa(i + 1): output})
	}
	return func() int {
		lines, _ := os.ReadFile(filepath.Join(dir, "calls")) // there is none before the first call
		return len(lines)
	}
}

// NPUs returns the output of `npu-smi info` for healthy chips of 100000 MiB, of which the given percentages are in use.
func NPUs(percentUsed ...int) string {
	var table strings.Builder
	table.WriteString("| NPU  Name | Health | Power(W)  Temp(C)  Hugepages-Usage(page)|\n")
	table.WriteString("| Chip      | Bus-Id | AICore(%)  Memory-Usage(MB)  HBM-Usage(MB) |\n+====+\n")
	for i, percent := range percentUsed {
		fmt.Fprintf(&table, "| %d  910B4 | OK | 90.1  40  0 / 0 |\n| 0 | 0000:0%d:00.0 | 0  0 / 0  %d/ 100000 |\n+====+\n", i+4, i, percent*1000)
	}
	return table.String()
}
