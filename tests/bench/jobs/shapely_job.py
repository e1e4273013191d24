import numpy as np
import shapely

random = np.random.default_rng(1)
for _ in range(3):
    discs = shapely.buffer(shapely.points(random.random((3000, 2)) * 100), 1.2)
    whole = shapely.union_all(discs)
    print(
        f"{whole.area:.2f} {whole.simplify(0.05).length:.1f} {shapely.STRtree(discs).query(discs, 'intersects').size}"
    )
