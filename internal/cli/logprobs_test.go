package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestRecordAndCompareLogprobs(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", map[string]string{"prompts.txt": "The capital of France is\n", "empty.jsonl": ""})
	record := func(name, second string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"meta_info": {"output_token_logprobs": [[-0.4, 7, " Paris"], [%s, 8, "."]]}}`, second)
		}))
		defer server.Close()
		c.shardline(0, "logprobs", "record", server.URL+"/generate", c.path("prompts.txt"), "-o", c.path(name))
		return c.path(name)
	}
	eager, graph, broken := record("eager", "-1.0"), record("graph", "-1.1"), record("broken", "NaN")
	c.shardline(0, "logprobs", eager, graph).says("passed")
	c.shardline(0, "logprobs", eager, graph, "--atol=0.05")
	c.shardline(1, "logprobs", eager, graph, "--atol=0.04").says(`8 "."`, "-1.0000", `8 "."`, "-1.1000", "0.08", "failed")
	c.shardline(1, "logprobs", eager, graph, "--decode-atol=0")
	c.shardline(1, "logprobs", broken, broken, "--json").says(`"passed": false`, `"NaN"`)
	c.shardline(2, "logprobs", eager, graph, "--atol=NaN")
	c.shardline(2, "logprobs", c.path("empty.jsonl"), c.path("empty.jsonl")).says("holds no response")
}

func TestRecordRefusesBeforeAskingTheServer(t *testing.T) {
	t.Parallel()
	c := newCheckout(t, "", map[string]string{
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
		c.shardline(2, "logprobs", "record", server.URL, c.path(test.prompts), "-o", c.path(test.output)).says(test.says)
	}
}
