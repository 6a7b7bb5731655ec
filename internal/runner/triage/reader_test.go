package triage

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// floods are outputs that a test may print without end.
var floods = map[string]string{
	"log":      "[2026-01-02 03:04:05 TP0] Decode batch. #running-req: 12, #token: 3456, token usage: 0.07, gen throughput (token/s): 890.12\n",
	"colour":   "\x1b[1;36m(Worker pid=77)\x1b[0;0m INFO 01-02 03:04:05 [loader.py:45] Loading weights took 1.25 seconds\n",
	"progress": "\rLoading shards:  42%|████▏     | 42/100 [00:04<00:05,  9.87it/s]",
	"short":    "y\n",
	"endless":  "x",
	"binary":   "\x00\xff\xfe\x80\x1b\x07\xc3\x28\n",
	"errors":   "[2026-01-02 03:04:05 TP0] request failed: ValueError: the prompt is longer than the context of the model\n",
}

func block(text string) []byte { return bytes.Repeat([]byte(text), maxChunk/len(text)) }

func TestFloodsHideNothingAndTakeNoMemory(t *testing.T) {
	r := rules(t, nil, nil)
	for name, text := range floods {
		reader, flood := r.NewReader(), block(text)
		for i := range 12 {
			if i == 1 {
				_, _ = reader.Write([]byte("\nOSError: [Errno 28] No space left on device\n"))
			}
			_, _ = reader.Write(flood)
		}
		_, _ = reader.Write([]byte("\n1 failed in 2.00s\n"))
		if f := judgeRead(reader, Exit{}).Failure; f == nil || f.IsMachine() != (name != "errors") {
			t.Errorf("%s: %+v", name, f)
		}
		if held := cap(reader.recent) + cap(reader.partial); held > 512<<10 {
			t.Errorf("%s: the reader holds %d bytes", name, held)
		}
	}
}

func TestErrorAfterAFloodOfWarnings(t *testing.T) {
	flood := strings.Repeat("WARNING ValueError: x\n", 2*fullBudget/lineCost)
	r := rules(t, nil, nil)
	for _, end := range []string{"OSError: Disk quota exceeded\n", "====\nERROR: t (m.T)\nOSError: Disk quota exceeded\n" + flood} {
		if got := brief(judge(r, flood+end, Exit{Code: 1})); got != "machine disk" {
			t.Errorf("got %q for %.50q", got, end)
		}
	}
}

// One pattern without a required literal would make the reader look at every line.
func TestBuiltInPatternsHaveLiterals(t *testing.T) {
	_, filter := rules(t, nil, nil).load()
	for _, p := range filter.always {
		t.Errorf("no literal in %s", p.regexp())
	}
}

func FuzzPrefilterMissesNothing(f *testing.F) {
	f.Add(`(?i)rack (\d+|none) is down|power(ed)? off`, "a RACK 7 is down")
	f.Add(`Error: `, "ValueError: x") // two patterns share this literal
	f.Add(`handling`, "During handling of the above exception")
	f.Add(`(abcd)?x|(efgh){0,2}y`, "y")
	f.Fuzz(func(t *testing.T, expr, text string) {
		re, err := regexp.Compile(expr)
		if err != nil || strings.ContainsAny(text, "\u212a\u017f") { // they fold to k and s, which no log relies on
			return
		}
		p := newPattern(expr)
		if re.MatchString(text) && !slices.Contains(newPrefilter(append(slices.Clone(errorPatterns), p)).candidates([]byte(text)), p) {
			t.Errorf("%q matches %q, but the prefilter drops it", expr, text)
		}
	})
}

func FuzzReader(f *testing.F) {
	f.Add("s.\n-----\nRan 1 test in 0.1s\n\nOK (skipped=1)\n", uint8(1))
	f.Add("====\nFAIL: t (m.T)\nTraceback (most recent call last):\n  File \"a\", line 1\n    x\n\x1b[35mKeyError\x1b[0m: \xff\nFAILED (errors=1)", uint8(3))
	f.Add("= FAILURES =\n> f()\nE   OSError: No space left on device\nDuring handling of the above exception\nFAILED a.py::t - assert 0\n1 failed in 1s", uint8(7))
	r := rules(f, nil, nil)
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		whole, reader := judge(r, output, Exit{Code: 1}), r.NewReader()
		for chunk := range slices.Chunk([]byte(output), int(size)+1) {
			_, _ = reader.Write(chunk)
		}
		if diff := cmp.Diff(whole, judgeRead(reader, Exit{Code: 1})); diff != "" && len(output) < maxLine {
			t.Errorf("the size of writes matters:\n%s", diff)
		}
		failure := whole.Failure
		if len(failure.Lines) > maxLines || len(failure.Cases) > maxCases {
			t.Errorf("too long: %+v", failure)
		}
		for _, s := range slices.Concat(failure.Lines, failure.Cases, []string{failure.Reason}) {
			if !utf8.ValidString(s) || utf8.RuneCountInString(s) > maxRunes || strings.ContainsFunc(s, unicode.IsControl) {
				t.Errorf("not plain: %q", s)
			}
		}
	})
}

func BenchmarkReader(b *testing.B) {
	for name, text := range floods {
		b.Run(name, func(b *testing.B) {
			reader, flood := rules(b, nil, nil).NewReader(), block(text)
			b.SetBytes(int64(len(flood)))
			for b.Loop() {
				_, _ = reader.Write(flood)
			}
		})
	}
}
