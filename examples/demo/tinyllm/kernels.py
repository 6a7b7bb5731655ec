"""The arithmetic that a real library would run on an accelerator."""

import math
import os

Vector = list[float]
Matrix = list[Vector]

TILE: int = int(os.environ.get("TILE", "8"))


def dot(a: Vector, b: Vector) -> float:
    tiles = (zip(a[i : i + TILE], b[i : i + TILE]) for i in range(0, len(a), TILE))
    return sum(sum(x * y for x, y in tile) for tile in tiles)


def matmul(a: Matrix, b: Matrix) -> Matrix:
    return [[dot(row, list(column)) for column in zip(*b)] for row in a]


def softmax(logits: Vector) -> Vector:
    peak = max(logits)
    weights = [math.exp(x - peak) for x in logits]
    total = sum(weights)
    return [w / total for w in weights]


def rms_norm(x: Vector) -> Vector:
    scale = math.sqrt(dot(x, x) / len(x) + 1e-12)
    return [v / scale for v in x]


def attend(query: Vector, keys: Matrix, values: Matrix) -> Vector:
    scores = [dot(query, key) / math.sqrt(len(query)) for key in keys]
    return matmul([softmax(scores)], values)[0]


def top_k(logits: Vector, k: int) -> list[int]:
    return sorted(range(len(logits)), key=lambda i: -logits[i])[:k]


def quantize(x: Vector) -> tuple[list[int], float]:
    scale = max(map(abs, x)) / 127 or 1.0
    return [round(v / scale) for v in x], scale
