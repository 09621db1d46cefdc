"""A tenth of the windows of each organism and label, and at least 20."""

from typing import Any

import pandas as pd

snakemake: Any = globals()["snakemake"]

windows = pd.read_table(snakemake.input[0]).sample(frac=1, random_state=1)
classes = windows.groupby(["modification", "species", "label"])
sample = windows[classes.cumcount() < (classes["label"].transform("size") // 10).clip(lower=20)]
sample.assign(id=range(len(sample))).to_csv(snakemake.output[0], sep="\t", index=False)
