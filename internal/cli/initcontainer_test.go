package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/shardline/shardline/internal/cli/clitest"
	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/testenv"
)

// initWithAccelerators runs init on tests for several kinds of runners.
func initWithAccelerators(t *testing.T) *clitest.Checkout {
	c := clitest.New(t, "", map[string]string{
		"t/test_a.py": clitest.Script(`register_npu_ci(9, "base-test-1-npu")`, "print()"),
		"t/test_b.py": clitest.Script(`register_npu_ci(9, "base-test-16-npu")`, "print()"),
		"t/test_c.py": clitest.Script(`register_cuda_ci(9, "base-test-2-gpu")`, "print()"),
		"t/test_d.py": clitest.CPUScript(1, "print()"),
	}).WithoutConfig()
	c.Shardline(0, "init").Says("container.image of these pools: cuda-2-gpu, npu-1-npu, npu-16-npu.")
	return c
}

func container(c *clitest.Checkout, pool string) config.Container {
	cfg, err := config.Load(c.Path(config.DefaultPath))
	if err != nil {
		c.T.Fatal(err)
	}
	return cfg.Pools[pool].Container
}

func TestInitWritesContainersThatNeedOnlyAnImage(t *testing.T) {
	t.Parallel()
	c := initWithAccelerators(t)
	c.Shardline(0, "check").Says("0 errors")
	written := c.Read(config.DefaultPath)

	c.Write(map[string]string{config.DefaultPath: strings.ReplaceAll(written, `image: ""`, "image: cann:8")})
	c.Shardline(0, "check").Says("0 errors").Omits("does not match")
	npu := container(c, "npu-16-npu")
	if npu.Image != "cann:8" {
		t.Errorf("the image is %q", npu.Image)
	}
	clitest.Text(t, npu.Options).Says(
		"/dev/davinci0 ", "/dev/davinci15 ", "/dev/davinci_manager", "/dev/devmm_svm", "/dev/hisi_hdc",
		"/usr/local/Ascend/driver", "/usr/local/dcmi", "npu-smi", "/etc/ascend_install.info", "--shm-size",
	).Omits("davinci16").Omits("\n")
	clitest.Text(t, container(c, "cuda-2-gpu").Options).Says("--gpus all", "--shm-size")
	if cpu := container(c, "cpu"); cpu.Image != "" || cpu.Options != "" {
		t.Errorf("the CPU pool has the container %+v", cpu)
	}

	c.Write(map[string]string{config.DefaultPath: strings.ReplaceAll(written, `image: ""`, "")})
	c.Shardline(1, "check").Says("container.image is missing; options need an image")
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
	if shown, written := example.Pools["npu"].Container.Options, container(c, "npu-1-npu").Options; shown != written {
		t.Errorf("the manual has\n%s\nand init writes\n%s", shown, written)
	}
	clitest.Text(t, page("containers.md")).Says("`" + container(c, "cuda-2-gpu").Options + "`")
}
