package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/shardline/shardline/internal/cli/clitest"
)

func TestRecordAndCompareLogprobs(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, "", map[string]string{"prompts.txt": "The capital of France is\n", "empty.jsonl": ""})
	record := func(name, second string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"meta_info": {"output_token_logprobs": [[-0.4, 7, " Paris"], [%s, 8, "."]]}}`, second)
		}))
		defer server.Close()
		c.Shardline(0, "logprobs", "record", server.URL+"/generate", c.Path("prompts.txt"), "-o", c.Path(name))
		return c.Path(name)
	}
	eager, graph, broken := record("eager", "-1.0"), record("graph", "-1.1"), record("broken", "NaN")
	c.Shardline(0, "logprobs", eager, graph).Says("passed")
	c.Shardline(0, "logprobs", eager, graph, "--atol=0.05")
	c.Shardline(1, "logprobs", eager, graph, "--atol=0.04").Says(`8 "."`, "-1.0000", `8 "."`, "-1.1000", "0.08", "failed")
	c.Shardline(1, "logprobs", eager, graph, "--decode-atol=0")
	c.Shardline(1, "logprobs", broken, broken, "--json").Says(`"passed": false`, `"NaN"`)
	c.Shardline(2, "logprobs", eager, graph, "--atol=NaN")
	c.Shardline(2, "logprobs", c.Path("empty.jsonl"), c.Path("empty.jsonl")).Says("holds no response")
}

func TestRecordRefusesBeforeAskingTheServer(t *testing.T) {
	t.Parallel()
	c := clitest.New(t, "", map[string]string{
		"good.txt": "你好\n", "gbk.txt": "hello\n\xc4\xe3\xba\xc3\n", "array.json": "[\n\"a\"\n]\n", "null.jsonl": "\"a\"\nnull\n",
	})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") }))
	defer server.Close()
	for _, test := range []struct{ prompts, output, says string }{
		{"gbk.txt", "out", "gbk.txt:2: not valid UTF-8"},
		{"array.json", "out", "array.json:1: not a JSON string"},
		{"null.jsonl", "out", "null.jsonl:2: not a JSON string"},
		{"good.txt", "no/such/out", "cannot write"},
		{"good.txt", "lib", "no plain file"},
	} {
		c.Shardline(2, "logprobs", "record", server.URL, c.Path(test.prompts), "-o", c.Path(test.output)).Says(test.says)
	}
}
