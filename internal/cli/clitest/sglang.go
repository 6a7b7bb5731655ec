package clitest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/testenv"
)

// SGLang rebuilds SGLang's tree, as far as registrations go, from the reference data.
func SGLang(t testing.TB) *Checkout {
	read := func(name string) string {
		data, err := os.ReadFile(testenv.Shared(t, "data/sglang/"+name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	files := map[string]string{}
	for _, line := range strings.Split(strings.TrimSpace(read("registrations.tsv")), "\n")[1:] {
		row := strings.Split(line, "\t")
		if files[row[0]] == "" {
			files[row[0]] = "if __name__ == '__main__':\n    print()\n"
		}
		flags := map[string]string{"true": "True", "false": "False"}[row[6]] + map[string]string{"true": ", 'off'"}[row[7]]
		files[row[0]] = fmt.Sprintf("register_%s_ci(%s, %q, %s)\n", row[1], row[5], row[2], flags) + files[row[0]]
	}
	return New(t, read("shardline.yml"), files)
}
