"""Sharing a device between requests."""


def shared_prefix(cached: list[int], prompt: list[int]) -> int:
    pairs = enumerate(zip(cached, prompt))
    return next((i for i, (a, b) in pairs if a != b), min(len(cached), len(prompt)))


def batches(lengths: list[int], budget: int) -> list[list[int]]:
    """Group prompts in order of arrival, with at most budget tokens a batch."""
    groups: list[list[int]] = []
    for length in lengths:
        if length > budget:
            raise ValueError(f"a prompt of {length} tokens exceeds the budget of {budget}")
        if not groups or sum(groups[-1]) + length > budget:
            groups.append([])
        groups[-1].append(length)
    return groups
