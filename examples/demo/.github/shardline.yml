# The accelerator pools say "devices: 0", so that the demo runs on any machine.
tests:
  include: ["test/**/test_*.py"]
command: [python3, "{file}"]
env: {PYTHONPATH: ., PYTHONDONTWRITEBYTECODE: "1"}
timeout: 1m
retries: 1

pools:
  cpu:  {backend: cpu,  suites: ["*-test-cpu"],   runs-on: [ubuntu-latest], devices: 0, max-runners: 2}
  cuda: {backend: cuda, suites: ["*-test-1-gpu"], runs-on: [cuda],          devices: 0, max-runners: 2, env: {TILE: "16"}}
  npu:  {backend: npu,  suites: ["*-test-1-npu"], runs-on: [npu],           devices: 0, max-runners: 2, env: {TILE: "4"}}

pipelines:
  pr:
    label: run-ci
    first: ["smoke-test-*"]
    suites: ["smoke-test-*", "base-test-*"]
  nightly:
    events: [schedule]
    keep-going: true
    suites: ["nightly-test-*"]
