"""The network of 4mCNLP-Deep in PyTorch: the reference for its values, and the peer for its speed."""

from torch import nn


def network() -> nn.Sequential:
    """It takes `[batch, 100, 39]` vectors of 3-mers."""
    layers: list[nn.Module] = []
    for inputs, filters, kernel, groups, pool in [(100, 32, 5, 4, 4), (32, 32, 5, 4, 4), (32, 16, 4, 2, 2)]:
        convolution, norm = nn.Conv1d(inputs, filters, kernel, padding="same"), nn.GroupNorm(groups, filters, 1e-3)
        layers += [convolution, nn.ELU(), norm, nn.MaxPool1d(pool, 2), nn.Dropout(0.25)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 32), nn.ELU(), nn.Linear(32, 1))
