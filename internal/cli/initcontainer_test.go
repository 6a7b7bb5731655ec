package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/testenv"
)

// initWithAccelerators runs init on tests for several kinds of runners.
func initWithAccelerators(t *testing.T) *checkout {
	c := newCheckout(t, "", map[string]string{
		"t/test_a.py": script(`register_npu_ci(9, "base-test-1-npu")`, "print()"),
		"t/test_b.py": script(`register_npu_ci(9, "base-test-16-npu")`, "print()"),
		"t/test_c.py": script(`register_cuda_ci(9, "base-test-2-gpu")`, "print()"),
		"t/test_d.py": cpuScript(1, "print()"),
	}).withoutConfig()
	c.shardline(0, "init").says("container.image of these pools: cuda-2-gpu, npu-1-npu, npu-16-npu.")
	return c
}

func (c *checkout) container(pool string) config.Container {
	cfg, err := config.Load(c.path(config.DefaultPath))
	if err != nil {
		c.t.Fatal(err)
	}
	return cfg.Pools[pool].Container
}

func TestInitWritesContainersThatNeedOnlyAnImage(t *testing.T) {
	t.Parallel()
	c := initWithAccelerators(t)
	c.shardline(0, "check").says("0 errors")
	written := c.read(config.DefaultPath)

	c.write(map[string]string{config.DefaultPath: strings.ReplaceAll(written, `image: ""`, "image: cann:8")})
	c.shardline(0, "check").says("0 errors").omits("does not match")
	npu := c.container("npu-16-npu")
	if npu.Image != "cann:8" {
		t.Errorf("the image is %q", npu.Image)
	}
	output{t, npu.Options, ""}.says(
		"/dev/davinci0 ", "/dev/davinci15 ", "/dev/davinci_manager", "/dev/devmm_svm", "/dev/hisi_hdc",
		"/usr/local/Ascend/driver", "/usr/local/dcmi", "npu-smi", "/etc/ascend_install.info", "--shm-size",
	).omits("davinci16").omits("\n")
	output{t, c.container("cuda-2-gpu").Options, ""}.says("--gpus all", "--shm-size")
	if cpu := c.container("cpu"); cpu.Image != "" || cpu.Options != "" {
		t.Errorf("the CPU pool has the container %+v", cpu)
	}

	c.write(map[string]string{config.DefaultPath: strings.ReplaceAll(written, `image: ""`, "")})
	c.shardline(1, "check").says("container.image is missing; options need an image")
}

func TestTheManualHasTheContainersThatInitWrites(t *testing.T) {
	t.Parallel()
	c, manual := initWithAccelerators(t), pages(t)
	page := func(name string) string { return manual[filepath.Join(testenv.Root(), "docs", name)] }
	var example struct {
		Pools map[string]struct{ Container struct{ Options string } }
	}
	if err := yaml.Unmarshal([]byte(blocks(page("github-actions.md"), "yaml")[0]), &example); err != nil {
		t.Fatal(err)
	}
	if shown, written := example.Pools["npu"].Container.Options, c.container("npu-1-npu").Options; shown != written {
		t.Errorf("the manual has\n%s\nand init writes\n%s", shown, written)
	}
	output{t, page("containers.md"), ""}.says("`" + c.container("cuda-2-gpu").Options + "`")
}
