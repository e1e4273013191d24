import io

import numpy as np
import pandas as pd

random = np.random.default_rng(1)
for _ in range(4):
    table = pd.DataFrame({"key": random.integers(0, 5000, 400_000), "value": random.random(400_000).round(4)})
    table["smooth"] = table["value"].rolling(30, min_periods=1).median()
    joined = table.merge(table.groupby("key")["value"].agg(["mean", "median"]), on="key").sort_values("smooth")
    again = pd.read_csv(io.StringIO(joined.head(20_000).to_csv()))
    print(f"{again['mean'].sum():.3f} {joined.groupby('key')['value'].rank().max()}")
