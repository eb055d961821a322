"""Prints the top eigenvalue of a Hebbian coupling matrix.

It needs only the standard library. With NumPy, the two functions are
numpy.linalg.eigvalsh(numpy.load(path))[-1].
"""

import json
import math
import sys
from array import array
from operator import mul
from pathlib import Path


def load(path: str, size: int) -> list[list[float]]:
    """A .npy file ends with its entries, row after row."""
    entries = array("d", Path(path).read_bytes()[-8 * size * size :]).tolist()
    return [entries[row * size : (row + 1) * size] for row in range(size)]


def top_eigenvalue(matrix: list[list[float]], tolerance: float) -> float:
    """By power iteration, which finds the eigenvalue that is largest in size."""
    vector = [math.sin(site + 1) for site in range(len(matrix))]
    value, before = 1.0, math.inf
    while abs(value - before) > tolerance:
        vector = [sum(map(mul, row, vector)) / value for row in matrix]
        value, before = math.hypot(*vector), value
    return value


request = json.load(sys.stdin)
params = request["params"]
couplings = load(request["inputs"]["couplings"], params["N"])
print("eigenvalue")
print(top_eigenvalue(couplings, params["tolerance"]))
