"""A row of out-of-fold figures for each length of word and number of folds."""

from itertools import product
from typing import Any

import pandas as pd

snakemake: Any = globals()["snakemake"]
COLUMNS = ["accuracy", "mcc", "specificity", "sensitivity", "auc", "auc_low", "auc_high"]

settings = pd.DataFrame(product(snakemake.params.k, snakemake.params.folds), columns=["k", "folds"])
figures = pd.concat([pd.read_table(path).head(1)[COLUMNS] for path in snakemake.input], ignore_index=True)
settings.join(figures).to_csv(snakemake.output[0], sep="\t", index=False, float_format="%.4f")
