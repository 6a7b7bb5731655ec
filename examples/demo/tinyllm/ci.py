"""Registration markers. shardline reads the calls from the source, so at run time they do nothing."""


def _marker(
    est_time: float,
    suite: "str | None" = None,
    nightly: bool = False,
    disabled: "str | None" = None,
    *,
    stage: "str | None" = None,
    runner_config: "str | None" = None,
) -> None:
    pass


register_cpu_ci = register_cuda_ci = register_npu_ci = _marker
