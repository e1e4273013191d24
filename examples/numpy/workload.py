"""A mix of everyday numpy calls, repeated for two seconds of CPU time, or for as many as the argument says."""

import sys
import time

import numpy as np


def work(seconds: float) -> int:
    """Returns how many rounds fitted into the time."""
    generator = np.random.default_rng(0)
    values = generator.random(200_000)
    left, right = generator.random((2, 200, 200))
    rounds = 0
    deadline = time.thread_time() + seconds
    while time.thread_time() < deadline:
        np.sort(values)
        np.exp(values)
        np.fft.rfft(values)
        np.cumsum(values)
        np.einsum("ij,jk->ik", left, right)
        generator.normal(size=100_000)
        rounds += 1
    return rounds


if __name__ == "__main__":
    print(work(float(sys.argv[1]) if len(sys.argv) > 1 else 2.0), "rounds")
