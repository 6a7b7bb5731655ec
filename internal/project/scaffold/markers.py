"""Markers that register a test file with shardline. It reads the calls from the source, so they do nothing here."""


def _marker(
    est_time: float,
    suite: "str | None" = None,
    nightly: bool = False,
    disabled: "str | None" = None,
    *,
    stage: "str | None" = None,
    runner_config: "str | None" = None,
    **extra_keywords: object,
) -> None:
    pass
