package registry_test

import (
	"math"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/project/registry"
	"github.com/shardline/shardline/shards"
)

func TestSetEstimatesChangesNoOtherByte(t *testing.T) {
	const body = "register_cpu_ci(<a>, '10')  # 10\r\n\rregister_cpu_ci(1e1, 'same')\nregister_amd_ci(10, 's')\n" +
		"register_npu_ci(\r\n\tsuite='s', labels=[10], est_time = (<b>),\r\n)"
	seconds := map[shards.TestID]float64{
		{File: "t.py", Backend: "cpu", Suite: "10"}: 12345, {Backend: "cpu", Suite: "same"}: 10, {Backend: "npu", Suite: "s"}: 0.5,
	}
	for _, head := range []string{"", "\ufeff# 昇腾 10\r\n", "# coding: latin-1\n# \xe9\xe9 10\n"} {
		before := head + strings.NewReplacer("<a>", "10", "<b>", "1_000").Replace(body)
		want := head + strings.NewReplacer("<a>", "12345", "<b>", "0.5").Replace(body)
		source := []byte(before)
		got, err := registry.SetEstimates(source, everything.ExtraKeywords, seconds)
		if err != nil || string(got) != want || string(source) != before {
			t.Errorf("got  %q, %v\nwant %q", got, err, want)
		}
	}
}

func TestSetEstimatesRefuses(t *testing.T) {
	for _, c := range []struct {
		source, suite string
		seconds       float64
	}{
		{registered, "other", 2},
		{registered, "s", -1},
		{registered, "s", math.NaN()},
		{registered, "s", 1e9},
		{registered + "(", "s", 2},
		{"# coding: gb18030\n# \x81\x31\x81\x31\n" + registered, "s", 2}, // a character that holds the digit's byte
	} {
		if got, err := registry.SetEstimates([]byte(c.source), nil, map[shards.TestID]float64{{Backend: "cpu", Suite: c.suite}: c.seconds}); err == nil {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
