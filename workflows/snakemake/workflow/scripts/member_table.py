"""The ensemble's figures on each set, with each member's AUC."""

from typing import Any

import pandas as pd
from sklearn.metrics import roc_auc_score

snakemake: Any = globals()["snakemake"]
families, chain = snakemake.params.families, snakemake.params.chain

table = pd.read_table(snakemake.input.metrics, index_col=["modification", "species"])
table = table[["n", "auc", "accuracy", "f1", "sensitivity", "aupr"]].copy()
for pair, rows in pd.read_table(snakemake.input.predictions).groupby(["modification", "species"]):
    scored = rows.dropna(subset="probability")
    for number, family in enumerate(families):
        column = f"probability_{number * len(chain) + chain.index(pair[0]) + 1}"
        table.loc[pair, family] = roc_auc_score(scored["label"], scored[column])
table.loc[("mean", "mean"), families] = table[families].mean()
table.to_csv(snakemake.output[0], sep="\t", float_format="%.4f")
