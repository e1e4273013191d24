"""Two seconds of np.tan. Most of them pass inside libm, which must not hide the numpy code that called it."""

import time

import numpy as np

values = np.random.default_rng(0).random(200_000)
deadline = time.thread_time() + 2
while time.thread_time() < deadline:
    np.tan(values)
