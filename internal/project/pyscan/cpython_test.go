package pyscan_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/project/pyscan"
	"github.com/shardline/shardline/internal/testenv"
)

// describe says of a source what testdata/describe.py does.
func describe(source []byte) ([]string, error) {
	var m pyscan.Module
	if err := m.Load(source); err != nil {
		return nil, err
	}
	facts, imports := []string{}, []string{}
	for _, statement := range m.Statements(m.Lines...) {
		for _, imported := range statement.Imports() {
			imports = append(imports, "import "+imported.As)
		}
		call, ok := statement.AsCall()
		if !ok || statement.Indent > 0 || strings.ContainsAny(call.Name, ".([{") {
			continue
		}
		facts = append(facts, fmt.Sprintf("call %s on line %d", call.Name, m.LineNumber(call.Offset)))
		arguments, err := call.Arguments()
		if err != nil {
			return nil, err
		}
		for _, argument := range arguments {
			facts = append(facts, argument.Keyword+"="+describeValue(argument.Value))
		}
	}
	slices.Sort(imports)
	return append(facts, imports...), nil
}

func describeValue(code pyscan.Code) string {
	value, err := code.Literal()
	if err != nil {
		return "?"
	}
	switch value := value.(type) {
	case string:
		return "text:" + value
	case float64:
		return fmt.Sprintf("number:%016x", math.Float64bits(value))
	case bool:
		return fmt.Sprint(value)
	}
	return "none"
}

// agreeWithCPython compares the sources that python3 accepts, and returns how many those are.
func agreeWithCPython(t *testing.T, sources [][]byte) (accepted int) {
	t.Helper()
	input, _ := json.Marshal(sources)
	python := exec.Command(testenv.Program(t, "python3"), "testdata/describe.py")
	python.Stdin = bytes.NewReader(input)
	output, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	var described [][]string
	if err := json.Unmarshal(output, &described); err != nil {
		t.Fatal(err)
	}
	for i, want := range described {
		got, err := describe(sources[i])
		if want == nil {
			continue
		}
		accepted++
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%q\nerror %v, -CPython +ours:\n%s", sources[i], err, diff)
		}
	}
	return accepted
}

// generator writes Python in the many spellings that the language allows.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) several(most int, part func() string) (text string) {
	for range g.IntN(most + 1) {
		text += part()
	}
	return text
}

func (g generator) gap() string {
	return g.pick("", "", "", " ", "\t", "\f", "\n", "\\\n", " # it's (not \"code\n  ")
}

func (g generator) text() string {
	quote := g.pick(`"`, `'`, `"""`, `'''`)
	body := g.several(4, func() string {
		return g.pick("a", " ", "#", "(", "]", "{{", "}}", "{x}", "é", "昇腾", "😀", `\\`, `\"`, `\'`, "\\\n", `\n`, `\a\b\f\r\t\v`, `\x41`, `\xe9`, `\0`,
			`\1018`, `\777`, `\u00e9`, `\ud800`, `\U0001F600`, `\N{EM DASH}`, `\N{bullet}`, `\d`, "f(1)")
	})
	if len(quote) == 3 {
		body += g.pick("", "\nf(2)\n", `"' `, `""'' `)
	}
	return g.pick("", "", "", "", "r", "R", "u", "U", "f", "rF") + quote + body + quote
}

func (g generator) value() string {
	switch g.IntN(8) {
	case 0:
		return "(" + g.gap() + g.value() + g.gap() + ")"
	case 1, 2:
		return g.pick("0", "00", "0_0", "7", "1_000", "1e3", "1E+3", "1_0e-0_1", "1.", ".5", "01.50", "09e1", "1.e2", "0x1F", "0X_e", "0o17", "0B1_1",
			"1e999", "123456789012345678901234567890", "9007199254740993")
	case 3:
		return g.pick("True", "False", "None", "x", "-1", "+1", "1j", "1+2", "0xe+1", "b'a'", "(1,)", "()", "[1, {2: 3}]", "g(a=1)", "a == b",
			"lambda a, b=1: a", "'a' if x else 'b'", "'a'.upper()", "(y := 1)", "...", "'%d' % 1", "1if x else 2")
	}
	return g.text() + g.several(2, func() string { return " " + g.gap() + g.text() })
}

func (g generator) call() string {
	arguments := g.several(2, func() string { return g.gap() + g.value() + g.gap() + "," })
	for _, keyword := range []string{"a", "est_time", "ｂ"}[g.IntN(4):] {
		arguments += g.gap() + keyword + g.gap() + "=" + g.gap() + g.value() + ","
	}
	name := g.pick("f", "register_cpu_ci", "(f)", "ﬁ", "rb", "m.f")
	return name + g.pick("", "", " ", "\\\n") + "(" + strings.TrimSuffix(arguments, g.pick(",", "")) + g.gap() + ")"
}

func (g generator) statement() string {
	indent := g.pick("  ", "\t", "\f ", "  \t")
	template := g.pick("CALL", "CALL", "CALL # c", "(CALL)", "((\nCALL))", "CALL; CALL;", "x = 1;CALL", "\fCALL", "  \fCALL", "\\\nCALL", "CALL \\\n",
		"x = CALL", "CALL.y", "CALL()", "CALL,", "not CALL", "assert(CALL)", "if x: CALL; CALL", "if lambda: 1:CALL\nelse:CALL", "class A(B): CALL",
		"if'{'in x:\n>CALL\n# c\n\n>CALL", "async def f(a: int = 1) -> x:\n>import a.b as c, d\n>CALL", "try:\n>CALL\nexcept(A): from . import (a as b,\nc,)",
		"# CALL'", "   # \\", "  ", "x: int = TEXT", "TEXT", "from ...a.b import *", `f"{x!r:'>{w}} {'}'} {y:#x}"`, `rf'\{x}\''`, `f'''{x["'"]:"^3}'''`)
	// Python 3.12 accepts these; with an older python3 the sources that hold one are left out.
	if g.IntN(40) == 0 {
		template = g.pick(`f"{x["a"]}"`, `f"{f"{"#"}"}"`, "f'{x # it's }\n}'", `f"{'\''.join(x)}"`, `f"{x:{"{"}}"`, `f"{{{"}"}"`)
	}
	return strings.NewReplacer("# CALL", "# f(1)", "CALL", g.call(), "TEXT", g.text(), "\n>", "\n"+indent).Replace(template) + "\n"
}

func (g generator) source() []byte {
	text := g.pick("", "", "\ufeff", "# coding: utf-8\n", "#!/bin/python\n# -*- coding: latin-1 -*-\n") + g.statement() + g.several(3, g.statement)
	return []byte(strings.ReplaceAll(text+g.pick("", "f()", "#"), "\n", g.pick("\n", "\n", "\r\n", "\r")))
}

func TestGeneratedSourcesReadAsInCPython(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	sources := make([][]byte, 3000)
	for i := range sources {
		sources[i] = g.source()
	}
	if accepted := agreeWithCPython(t, sources); accepted < len(sources)/2 {
		t.Errorf("CPython accepts only %d of %d sources", accepted, len(sources))
	}
}

// Changing a byte finds spellings that nobody thought to generate.
func TestDamagedSourcesReadAsInCPython(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	var sources [][]byte
	for len(sources) < 6000 {
		source := g.source()
		at := g.IntN(len(source))
		source = slices.Replace(source, at, at+g.IntN(2), []byte(g.pick("", `"`, "'", `\`, "\n", " ", "#", "{", "}", "f", "r", "0", "_", ".", ";", ":", "*"))...)
		if utf8.Valid(source) {
			sources = append(sources, source)
		}
	}
	if accepted := agreeWithCPython(t, sources); accepted < len(sources)/5 {
		t.Errorf("CPython accepts only %d of %d sources", accepted, len(sources))
	}
}

func TestEncodingsReadAsInCPython(t *testing.T) {
	sources := [][]byte{
		[]byte("# coding=gbk\nf('\x95N\xcc\xda')"),
		[]byte("\n# vim: set fileencoding=cp1252 :\nf('\x80')"),
		[]byte("# coding: shift_jis\nf('\x95\x5c')"), // the second byte is a backslash's
		[]byte("# coding: ISO_8859_15\nf('\xa4')"),
		[]byte("# coding: ascii\nf('a')"),
		[]byte("\ufeff# coding: UTF_8\nf('é')"),
		[]byte("x = 1\n# coding: latin-1\nf('é')"),
		[]byte("#\n#\n# coding: latin-1\nf('é')"),
	}
	if accepted := agreeWithCPython(t, sources); accepted != len(sources) {
		t.Errorf("CPython accepts only %d of %d sources", accepted, len(sources))
	}
}
