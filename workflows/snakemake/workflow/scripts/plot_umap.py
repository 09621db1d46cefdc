"""Each pretrained model's [CLS] vectors of the positive windows, in two dimensions and coloured by species."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from umap import UMAP

snakemake: Any = globals()["snakemake"]

COLOURS = colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])

windows, families = pd.read_table(snakemake.input.windows).query("label == 1"), snakemake.params.families
codes, species = pd.factorize(windows["species"], sort=True)
figure = Figure(figsize=(2.5 + 4 * len(families), 4), layout="constrained")
panels = figure.subplots(1, len(families), squeeze=False)[0]
for panel, family, path in zip(panels, families, snakemake.input.vectors, strict=True):
    vectors = np.loadtxt(pd.read_table(path, index_col="id").loc[windows["id"], "vector"], delimiter=",")
    x, y = UMAP(random_state=1, n_jobs=1).fit_transform(vectors).T
    panel.scatter(x, y, s=4, c=COLOURS[codes % len(COLOURS)], linewidths=0)
    panel.set(title=family, xlabel="UMAP 1", ylabel="UMAP 2", xticks=[], yticks=[])
for code, name in enumerate(species):
    panels[0].scatter([], [], color=COLOURS[code % len(COLOURS)], label=name.replace("$", r"\$"))
figure.legend(loc="outside right center", frameon=False, fontsize="small")
figure.savefig(snakemake.output[0], dpi=120)
