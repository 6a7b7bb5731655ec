package pyscan_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/project/pyscan"
)

func TestLoadPlacesFaults(t *testing.T) {
	for _, c := range []struct {
		source string
		line   int
		want   string
	}{
		{"f()\nx = 'a\ny = 'b'\n", 2, "string is never closed"},
		{"f()\n\n'''a\nb\\", 3, "end it with '''"},
		{"f()\r\ng([1],\r\n2\r\n", 2, `'(' is never closed`},
		{"f()\ng(\n]", 3, `']' cannot close '('`},
		{"f()\n)", 2, "closes nothing"},
		{"f()\nx = 1 \\ \n+ 2", 2, "backslash"},
		{"f()\nx = 1 \\\n", 2, "backslash"},
		{"f()\nf'{x'\n", 2, `"{" is never closed`},
		{"f()\ng(1，2)", 2, "U+FF0C"},
		{"f()\ng(“a”)", 2, "U+201C"},
		{"f()\n" + strings.Repeat("(", 201), 2, "more than 200"},
		{"f()\n" + strings.Repeat("f'{", 1e5), 2, "never closed"},
		{"\n\n# \xe9\n", 3, "not valid UTF-8"},
		{"\n\x00", 2, "null byte"},
		{"\xff\xfef\x00", 1, "UTF-16"},
		{"# coding: klingon\n", 1, `"klingon" is not known`},
		{"# coding: ascii\n'é'", 2, "not valid us-ascii"},
		{"\ufeff# coding: latin-1\n", 1, "byte-order mark"},
	} {
		var m pyscan.Module
		fault, ok := errors.AsType[*pyscan.Error](m.Load([]byte(c.source)))
		if !ok || m.LineNumber(fault.Offset) != c.line || !strings.Contains(fault.Message, c.want) {
			t.Errorf("%.40q: got %v, want %q on line %d", c.source, fault, c.want, c.line)
		}
		if strings.HasPrefix(c.source, "f()") && len(m.Lines) != 1 {
			t.Errorf("%.40q: %d lines were kept, want the one before the fault", c.source, len(m.Lines))
		}
	}
}

func TestBadLiteralsAreRefused(t *testing.T) {
	for _, literal := range []string{"010", "1_", "1__0", "0x", "0b2", "1e", "1.2.3", "1._5", "10s", "1j", "0x1p2", "1 2", "'a' 1", "b'a'", "f'a'", "'a' f'b'",
		`'\x4'`, `'\x+1'`, `'\u12'`, `'\U00110000'`, `'\N'`, `'\N{NO SUCH NAME}'`, `'\N{BULLET'`, "ur'a'"} {
		if got, err := describe([]byte("f(" + literal + ")")); err != nil || got[1] != "=?" {
			t.Errorf("%s: got %q, %v", literal, got, err)
		}
	}
}

// The comparison with CPython covers these only where python3 is 3.12 or later.
func TestNestedQuotesHideNoCodeAndMakeUpNone(t *testing.T) {
	for _, text := range []string{`f"{x["a"]}"`, `f"{"("}"`, `f"{f"{"#"}"}"`, "f'{x # it's }\n}'", "f\"{\nfake(1)\n}\"", `f"{x:{"{"}}"`, `t"{"'"}"`} {
		got, err := describe([]byte(text + "; real()"))
		if err != nil || len(got) != 1 || !strings.HasPrefix(got[0], "call real") {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestCallsAndImports(t *testing.T) {
	var m pyscan.Module
	source := "from ..a import b as c\nfrom . import d\nimport e.f\ndef g(x=h()): return(sys.exit(R().run(not(i))))\n"
	if err := m.Load([]byte(source)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, statement := range m.Statements(m.Lines...) {
		for _, imported := range statement.Imports() {
			got = append(got, imported.Path+" as "+imported.As)
		}
		for _, call := range statement.Calls() {
			got = append(got, call.Name)
		}
	}
	if diff := cmp.Diff([]string{"..a.b as c", ".d as d", "e.f as e.f", "h", "sys.exit", "R", ".run"}, got); diff != "" {
		t.Error(diff)
	}
}

// FuzzRead checks that the two steps agree on any bytes: tokens lie in their lines, and both find the same names.
func FuzzRead(f *testing.F) {
	g := generator{rand.New(rand.NewPCG(5, 6))}
	for range 30 {
		f.Add(g.source())
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		_, _ = describe(source)
		var m pyscan.Module
		if fault, ok := errors.AsType[*pyscan.Error](m.Load(source)); ok && m.LineNumber(fault.Offset) < 1 {
			t.Errorf("%v has no line", fault)
		}
		for _, word := range []string{"f", "est_time"} {
			want := slices.DeleteFunc(slices.Clone(m.Lines), func(line pyscan.Line) bool { return !m.Mentions(line, word) })
			if got := m.Mentioning(word); !slices.Equal(got, want) {
				t.Errorf("lines that mention %s: got %v, want %v", word, got, want)
			}
		}
		names := 0
		for _, line := range m.Lines {
			for _, statement := range m.Statements(line) {
				for _, token := range statement.Flat() {
					if token.Offset < line.Start || token.Offset >= line.End {
						t.Errorf("%+v lies outside %+v", token, line)
					}
					if token.Kind == pyscan.Name {
						names++
					}
					_, _ = pyscan.Code{token}.Literal()
				}
			}
		}
		if listed := len(slices.Collect(m.Names())); listed != names {
			t.Errorf("Names yields %d names, and the statements hold %d", listed, names)
		}
	})
}
