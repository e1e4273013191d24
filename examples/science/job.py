"""A small analysis: tidy a table with pandas, derive features with numpy, and fit two models with scikit-learn."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

ROWS = 400_000


def orders(random: np.random.Generator) -> pd.DataFrame:
    table = pd.DataFrame({"customer": random.integers(0, 8000, ROWS), "day": random.integers(0, 365, ROWS)})
    table["amount"] = random.gamma(2.0, 30.0, ROWS)
    return table.sort_values(["customer", "day"])


def features(table: pd.DataFrame) -> pd.DataFrame:
    table["smooth"] = table["amount"].rolling(20, min_periods=1).median()
    table["season"] = np.sin(table["day"].to_numpy() * 2 * np.pi / 365) * np.log1p(table["amount"].to_numpy())
    table["rank"] = table.groupby("day")["amount"].rank()
    return table.groupby("customer")[["amount", "smooth", "season", "rank"]].agg(["mean", "std", "median"])


def main() -> None:
    random = np.random.default_rng(1)
    for _ in range(8):
        customers = features(orders(random)).to_numpy()
        scaled = (customers - customers.mean(axis=0)) / customers.std(axis=0)
        is_large = scaled[:, 0] + random.normal(size=len(scaled)) > 0
        forest = RandomForestClassifier(10, random_state=0).fit(scaled[:6000].round(6), is_large[:6000])
        linear = LogisticRegression().fit(scaled[:6000], is_large[:6000])
        print(*(f"{model.score(scaled[6000:].round(6), is_large[6000:]):.3f}" for model in (forest, linear)))


if __name__ == "__main__":
    main()
