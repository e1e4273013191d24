import numpy as np
from scipy import fft, ndimage, signal, sparse, spatial, special

random = np.random.default_rng(1)
for _ in range(4):
    image, points = random.random((500, 500)), random.random((40_000, 3))
    smooth = ndimage.median_filter(signal.convolve2d(image, np.ones((5, 5)), "same"), 3)
    distances = spatial.KDTree(points).query(points, 4)[0]
    matrix = sparse.random_array((3000, 3000), density=0.004, format="csr", rng=random)
    print(f"{fft.dctn(smooth)[0, 1]:.2f} {distances.mean():.5f} {(matrix @ matrix).nnz} {special.j0(image).mean():.5f}")
