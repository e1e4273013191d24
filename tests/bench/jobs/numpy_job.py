import numpy as np

random = np.random.default_rng(1)
for _ in range(12):
    values = random.normal(size=(600, 600))
    spectrum = np.abs(np.fft.rfft2(np.tanh(values) * np.exp(-values * values)))
    solution = np.linalg.solve(values + 600 * np.eye(600), np.sort(values, axis=1).cumsum(axis=0)[:, :20])
    counts = np.unique((values * 1000).astype(int), return_counts=True)[1]
    print(f"{np.median(spectrum):.4f} {solution.std():.4f} {counts.max()} {np.argsort(spectrum.ravel())[-1]}")
