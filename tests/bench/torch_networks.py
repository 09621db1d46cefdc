"""The convolutional networks in PyTorch: the peers for their speed, and the reference for 4mCNLP-Deep's values."""

from typing import Any

import torch
from torch import nn


def fourmcnlp() -> nn.Sequential:
    """It takes `[batch, 100, 39]` vectors of 3-mers."""
    layers: list[nn.Module] = []
    for inputs, filters, kernel, groups, pool in [(100, 32, 5, 4, 4), (32, 32, 5, 4, 4), (32, 16, 4, 2, 2)]:
        convolution, norm = nn.Conv1d(inputs, filters, kernel, padding="same"), nn.GroupNorm(groups, filters, 1e-3)
        layers += [convolution, nn.ELU(), norm, nn.MaxPool1d(pool, 2), nn.Dropout(0.25)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 32), nn.ELU(), nn.Linear(32, 1))


class Conditioned(nn.Module):  # type: ignore[misc]
    """A layer, the condition's scale and shift, ReLU and dropout."""

    def __init__(self, layer: nn.Module, width: int, dropout: float) -> None:
        super().__init__()
        self.layer, self.film, self.dropout = layer, nn.Linear(32, 2 * width), nn.Dropout(dropout)

    def forward(self, x: Any, condition: Any) -> Any:
        scale, shift = self.film(condition).chunk(2, -1)
        return self.dropout(torch.addcmul(shift, self.layer(x), 1 + scale).relu_())


class Scanner(nn.Module):  # type: ignore[misc]
    """As in Methyra, each 4-mer's features are computed once, and looked up."""

    def __init__(self) -> None:
        super().__init__()
        self.one_hot, self.conditions = torch.rand(256, 16).round(), nn.Embedding(50, 32)
        self.table = nn.Sequential(nn.Linear(16, 64), nn.ReLU(), nn.Linear(64, 32))
        self.features = Conditioned(nn.Identity(), 32, 0.3)
        self.hidden, self.top = Conditioned(nn.Linear(38 * 32, 64), 64, 0.1), Conditioned(nn.Linear(64, 32), 32, 0)
        self.logit = nn.Linear(32, 1)

    def forward(self, kmers: Any, conditions: Any) -> Any:
        condition = self.conditions(conditions).sum(1)
        x = self.features(nn.functional.embedding(kmers, self.table(self.one_hot)), condition[:, None])
        return self.logit(self.top(self.hidden(x.flatten(1), condition), condition))


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.kmers, self.conditions = nn.Embedding(64, 48), nn.Embedding(50, 32)
        self.positions = nn.Parameter(torch.randn(39, 48))
        self.norms = nn.ModuleList(Conditioned(nn.LayerNorm(48), 48, 0.125) for _ in range(4))
        self.blocks = nn.ModuleList(nn.Conv1d(48, 48, 3, padding=step, dilation=step) for step in [1, 2, 4])
        self.features, self.hidden = (
            Conditioned(nn.Linear(48, 16), 16, 0.25),
            Conditioned(nn.Linear(624, 128), 128, 0.25),
        )
        self.logit = nn.Linear(128, 1)

    def forward(self, kmers: Any, conditions: Any) -> Any:
        x, condition = self.kmers(kmers) + self.positions, self.conditions(conditions).sum(1, keepdim=True)
        for norm, block in zip(self.norms, self.blocks, strict=False):
            x = x + block(norm(x, condition).mT).mT
        x = self.features(self.norms[3](x, condition), condition)
        return self.logit(self.hidden(x.flatten(1), condition[:, 0]))
