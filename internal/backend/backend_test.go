package backend

import (
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/shardline/shardline/internal/runner/device/devicetest"
	"github.com/shardline/shardline/internal/testenv"
)

// describe writes each device as "id used total health".
func describe(devices []Device) (lines []string) {
	figure := func(mb *int) string {
		if mb == nil {
			return "null"
		}
		return strconv.Itoa(*mb)
	}
	for _, d := range devices {
		lines = append(lines, fmt.Sprintf("%d %s %s %s", d.ID, figure(d.UsedMB), figure(d.TotalMB), d.Health))
	}
	return lines
}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "data/devices/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRealListings(t *testing.T) {
	reader := csv.NewReader(strings.NewReader(sample(t, "readings.tsv")))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%d readings, %v", len(rows), err)
	}
	want, got := map[string][]string{}, map[string][]string{}
	for _, row := range rows[1:] {
		want[row[0]] = append(want[row[0]], strings.Join(row[1:], " "))
	}
	for name := range want {
		devices, err := parseNPU(sample(t, name))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		got[name] = describe(devices)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

const inferenceCard = `| NPU  Name | Health | Power(W) Temp(C) |
| Chip Device | Bus-Id | AICore(%) Memory-Usage(MB) |
| 7 310P3 | Critical | NA 50 |
| 0 4 | 0000:01:00.0 | 0 NA / 44000 |
`

func TestListings(t *testing.T) {
	two := devicetest.NPUs(3, 50)
	for _, c := range []struct{ name, backend, output, want string }{
		{"host numbers", "npu", two, "0 3000 100000 OK; 1 50000 100000 OK"},
		{"CRLF and notices", "npu", "DrvMngGetConsoleLogLevel failed.\n" + strings.ReplaceAll(two, "\n", "\r\n") + "[WARNING]The driver", "0 3000 100000 OK; 1 50000 100000 OK"},
		{"logical id, unknown use", "npu", inferenceCard, "4 null 44000 Critical"},
		{"total of 0", "npu", strings.Replace(inferenceCard, "NA / 44000", "0 / 0", 1), "4 null null Critical"},
		{"header alone", "npu", devicetest.NPUs(), "lists no device"},
		{"other unit", "npu", strings.ReplaceAll(two, "(MB)", "(GB)"), "layout that is not known"},
		{"new last column", "npu", strings.Replace(two, "HBM-Usage(MB)", "HBM-Usage(MB) L2-Usage(MB)", 1), "layout that is not known"},
		{"cut in a figure", "npu", two[:strings.LastIndex(two, "000 |")], "does not fit"},
		{"cut between rows", "npu", two[:strings.LastIndex(two, "| 0 | 0000")], "does not fit"},
		{"pair missing", "npu", strings.Replace(two, "3000/ 100000", "", 1), "does not fit"},
		{"GPUs", "cuda", "0, GPU-a, NVIDIA H100 PCIe, 81559, 4, 81000, P0\n1, GPU-b, NVIDIA GB10, [N/A], [N/A], [N/A], P8\n", "0 4 81559 OK; 1 null null OK"},
		{"no permission", "cuda", "0, GPU-a, A100, [Insufficient Permissions], [Insufficient Permissions], N/A, [Not Supported]", "0 null null OK"},
		{"needs a reset", "cuda", "0, GPU-a, A40, 46068, 0, 46068, [GPU requires reset]\nWARNING: infoROM is corrupted", "0 0 46068 GPU requires reset"},
		{"one GPU gone", "cuda", "0, GPU-a, A40, 46068, 0, 46068, P0\nUnable to determine the device handle for GPU1", "describes no GPU"},
		{"no output", "cuda", "\n", "lists no device"},
	} {
		devices, err := Named(c.backend).Driver.Parse(c.output)
		if got := strings.Join(describe(devices), "; "); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func FuzzListings(f *testing.F) {
	f.Add(devicetest.NPUs(1, 2))
	f.Add(inferenceCard)
	f.Add("0, GPU-a, A40, 46068, 0, 46068, P0")
	f.Fuzz(func(t *testing.T, output string) {
		for _, name := range NamesWithDriver() {
			driver := Named(name).Driver
			if devices, err := driver.Parse(output); (err == nil) != (len(devices) > 0) {
				t.Errorf("%s: %d devices and the error %v", driver.Tool, len(devices), err)
			}
		}
	})
}

func TestVisible(t *testing.T) {
	all := []Device{{ID: 0, uuid: "GPU-aa1"}, {ID: 1, uuid: "GPU-aa2"}, {ID: 2, uuid: "GPU-b"}}
	for _, c := range []struct{ backend, env, want, warning string }{
		{"npu", "ASCEND_VISIBLE_DEVICES=1", "0 1 2", ""},
		{"npu", "ASCEND_RT_VISIBLE_DEVICES=0, 2", "0 2", ""},
		{"npu", "ASCEND_RT_VISIBLE_DEVICES=1,0", "", "does not ascend"},
		{"npu", "ASCEND_RT_VISIBLE_DEVICES=6", "", "selects none"},
		{"cuda", "CUDA_VISIBLE_DEVICES=", "", "is empty"},
		{"cuda", "CUDA_VISIBLE_DEVICES=2,0", "2 0", ""},
		{"cuda", "CUDA_VISIBLE_DEVICES=0,2,-1,1", "0 2", `"-1" selects none`},
		{"cuda", "CUDA_VISIBLE_DEVICES=0,0", "", "twice"},
		{"cuda", "CUDA_VISIBLE_DEVICES=GPU-b,GPU-aa2", "GPU-b GPU-aa2", ""},
		{"cuda", "CUDA_VISIBLE_DEVICES=GPU-aa", "", "selects none"},
		{"cuda", "CUDA_VISIBLE_DEVICES=0,GPU-aa1", "0", "mixes"},
		{"cuda", "CUDA_VISIBLE_DEVICES=1x", "1", ""},
		{"cuda", "CUDA_VISIBLE_DEVICES=MIG-1,MIG-2", "MIG-1 MIG-2", ""},
	} {
		visible, warning := Named(c.backend).Driver.Visible(all, []string{c.env})
		var got []string
		for _, device := range visible {
			got = append(got, device.Selector())
		}
		if strings.Join(got, " ") != c.want || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("%s: got %v, %q", c.env, got, warning)
		}
	}
}

func TestEmptyUUIDSelectsNothing(t *testing.T) {
	if visible, _ := Named("cuda").Driver.Visible([]Device{{uuid: "GPU-a"}}, []string{"CUDA_VISIBLE_DEVICES=GPU-"}); visible != nil {
		t.Errorf("got %v", visible)
	}
}

func TestSelectAscends(t *testing.T) {
	got := Named("npu").Driver.Select([]Device{{ID: 10}, {ID: 2}})
	if diff := cmp.Diff(map[string]string{"ASCEND_RT_VISIBLE_DEVICES": "2,10"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryEntryOfTheTableIsComplete(t *testing.T) {
	seen := map[string]bool{}
	for _, b := range All {
		if seen[b.Name] || !regexp.MustCompile(`^[a-z0-9]+$`).MatchString(b.Name) {
			t.Errorf("%q is there twice, or cannot stand in register_NAME_ci", b.Name)
		}
		seen[b.Name] = true
		if d := b.Driver; d != nil && (b.NoDevices || d.Tool == "" || d.Parse == nil || d.Variable == "") {
			t.Errorf("%s has an incomplete driver, or one without devices", b.Name)
		}
		if b.ContainerAdvice != "" && !regexp.MustCompile(`^(\n# .*)+$`).MatchString(b.ContainerAdvice) {
			t.Errorf("the advice of %s is not a YAML comment", b.Name)
		}
	}
}
