package logprob

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// generate writes SGLang's response. Each token is "id:logprob" for the chosen token, and then for other likely ones.
func generate(finish string, generated ...string) string {
	var chosen, top []string
	for _, token := range generated {
		var triples []string
		for entry := range strings.FieldsSeq(token) {
			id, logprob, _ := strings.Cut(entry, ":")
			triples = append(triples, fmt.Sprintf("[%s,%s,null]", logprob, id))
		}
		chosen, top = append(chosen, triples[0]), append(top, "["+strings.Join(triples, ",")+"]")
	}
	return fmt.Sprintf(`{"text":"NaN \" Infinity","meta_info":{"finish_reason":{"type":%q},"output_token_logprobs":[%s],"output_top_logprobs":[%s]}}`,
		finish, strings.Join(chosen, ","), strings.Join(top, ","))
}

func run(generated ...string) string { return generate("length", generated...) }

const (
	completionsText = `{"choices":[{"logprobs":{"tokens":["a","b"],"token_logprobs":[-0.5,-1],"top_logprobs":[{"a":-0.5},{"b":-1,"c":-1.1}]}}]}`
	completionsIDs  = `{"choices":[{"logprobs":{"tokens":["token_id:1","token_id:9"],"token_logprobs":[-0.5,-0.9],"top_logprobs":[{},{"token_id:2":-1.1}]}}]}`
	chatText        = `{"choices":[{"logprobs":{"content":[{"token":"a","logprob":-0.5,"bytes":null},
		{"token":"c","logprob":-0.9,"top_logprobs":[{"token":"c","logprob":-0.9},{"token":"b","logprob":-1.1}]}]}}]}`
)

func TestCompare(t *testing.T) {
	base := run("1:-0.5", "2:-1", "3:-2")
	crowd := ""
	for id := range topK - 1 {
		crowd += fmt.Sprintf(" %d:-0.99", 100+id)
	}
	withIDs := func(ids string) string {
		return strings.Replace(completionsText, `"logprobs"`, `"token_ids":`+ids+`,"logprobs"`, 1)
	}
	for _, c := range []struct {
		name, baseline, candidate string
		want                      []string // the start of "prompt/position reason" for each mismatch
	}{
		{"at the limits", base, run("1:-0.5689", "2:-1.1378", "3:-1.8622"), nil},
		{"beyond them", base, run("1:-0.569", "2:-1.138", "3:-2"), []string{"0/0 the logprobs", "0/1 the logprobs"}},
		{"near tie at first", base, run("9:-0.5 1:-0.5", "2:-1", "3:-2"), []string{"0/0 the first tokens differ"}},
		{"tolerated split", base, run("1:-0.5", "9:-0.01 2:-1.1", "3:-2"), nil},
		{"compared after a split", base, run("1:-0.5", "9:-0.9 2:-1", "8:-1 3:-3"), []string{"0/2 the logprobs"}},
		{"one way only", run("1:-0.5", "2:-1 9:-1"), run("1:-0.5", "9:-1"), []string{"0/1 the baseline's token is not"}},
		{"twentieth", base, run("1:-0.5", crowd+" 2:-1", "3:-2"), nil},
		{"twenty-first", base, run("1:-0.5", "9:-0.9"+crowd+" 2:-1", "3:-2"), []string{"0/1 the baseline's token is not"}},
		{"not numbers", run("1:NaN", "2:-Infinity", "3:null", "4:-9999.0", "5:Infinity"), "", []string{"0/0 a logprob", "0/1 a logprob", "0/2 a logprob", "0/3 a logprob", "0/4 a logprob"}},
		{"NaN in a split", base, run("1:-0.5", "9:NaN 2:-1", "9:-1 3:NaN"), []string{"0/1 a logprob", "0/2 the logprobs"}},
		{"candidate ends", base, run("1:-0.5", "2:-1"), []string{"0/2 early end"}},
		{"baseline ends", run("1:-0.5"), base, []string{"0/1 early end"}},
		{"both end", generate("stop", "1:-0.5"), "", []string{"0/1 early end"}},
		{"one token asked for", run("1:-0.5"), "", nil},
		{"no tokens", run(), "", []string{"0/0 early end"}},
		{"fewer prompts", base + "\n" + base, base, []string{"1/0 prompt counts"}},
		{"more prompts", base, "[" + base + "," + base + "]", []string{"1/0 prompt counts"}},
		{"completions and chat", completionsText, chatText, nil},
		{"SGLang and vLLM", run("1:-0.5", "2:-1"), completionsIDs, nil},
		{"two ids with one text", withIDs("[1,2]"), withIDs("[1,3]"), []string{"0/1 the baseline's token is not"}},
		{"echo", completionsText, `{"usage":{"prompt_tokens":1},"choices":[{"logprobs":{"tokens":["p","a","b"],"token_logprobs":[null,-0.5,-1],"top_logprobs":[null,{},{}]}}]}`, nil},
		{"choices out of order", run("1:-1") + run("2:-1"), `{"choices":[{"index":1,"logprobs":{"tokens":["token_id:2"],"token_logprobs":[-1]}},
			{"index":0,"logprobs":{"tokens":["token_id:1"],"token_logprobs":[-1]}}]}`, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.candidate == "" {
				c.candidate = c.baseline
			}
			report, err := Compare(mustParse(t, c.baseline), mustParse(t, c.candidate), Limits{DefaultAtol, 2 * DefaultAtol})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, m := range report.Mismatches {
				got = append(got, fmt.Sprintf("%d/%d %s", m.Prompt, m.Position, m.Reason))
			}
			starts := cmp.Comparer(func(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) })
			if diff := cmp.Diff(c.want, got, starts); diff != "" || report.Passed != (c.want == nil) {
				t.Errorf("passed: %v\n%s", report.Passed, diff)
			}
			if _, err := json.Marshal(report); err != nil {
				t.Error(err)
			}
		})
	}
}

func mustParse(t *testing.T, text string) []Completion {
	t.Helper()
	completions, err := parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return completions
}

func TestIDsAndTextCannotBeCompared(t *testing.T) {
	if _, err := Compare(mustParse(t, run("1:-1")), mustParse(t, chatText), Limits{}); err == nil {
		t.Error("no error")
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                   "holds no response",
		"[]":                                    "holds no response",
		"null":                                  "neither",
		`{"choices":[]}`:                        "neither",
		run("1:-1") + "\n\n" + `{"choices":[{`:  "line 3: unexpected EOF",
		`{"choices":[{"logprobs":null}]}`:       `ask with "logprobs"`,
		`{"meta_info":{}}`:                      `ask with "return_logprob"`,
		`{"error":{"message":"no such model"}}`: "no such model",
		`{"choices":3}`:                         `unexpected number at "choices"`,
		run("null:-1"):                          "is not [logprob, id, text]",
		`{"choices":[{"logprobs":{"content":[{"token":"a"}]}}]}`:                                    "lacks",
		`{"choices":[{"logprobs":{"tokens":["a"],"token_logprobs":[]}}]}`:                           "1 tokens but 0 logprobs",
		`{"choices":[{"logprobs":{"tokens":["a"],"token_logprobs":[null],"top_logprobs":[null]}}]}`: `without "echo"`,
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{run("1:NaN 2:-1"), completionsText, completionsIDs, chatText} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		completions, err := parse(text)
		if err != nil {
			return
		}
		if report, err := Compare(completions, completions[1:], Limits{}); err == nil && report.Passed {
			t.Error("passes with a prompt missing")
		}
	})
}

func TestDamagedArrayIsRefused(t *testing.T) {
	one := run()
	mustParse(t, "["+one+","+one+"]\n["+one+"]")
	for _, text := range []string{"[" + one, "[" + one + ",", "[" + one + ",]", "[" + one + one + "]", "[" + one + "}", one + "["} {
		if _, err := parse([]byte(text)); err == nil {
			t.Errorf("%s was read", text)
		}
	}
	empties := []byte("[" + strings.Repeat("{},", 1_000_000) + "oops")
	if _, err := parse(empties); err == nil || !strings.Contains(err.Error(), "neither") {
		t.Errorf("got %v, want the fault of the first item", err)
	}
}
