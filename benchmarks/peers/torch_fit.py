"""PyTorch as a peer. Usage: torch_fit.py WINDOWS.npz equal FAMILY EPOCHS FITS. Prints JSON."""

import json
import sys
import time

import numpy as np
import torch
from torch import nn


class Swap(nn.Module):
    def forward(self, x):
        return x.transpose(1, 2)


class LastState(nn.LSTM):
    def forward(self, x):
        return super().forward(x)[1][0][0]


def head(inputs, width):
    return nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, 5)


def conv(*shape):
    return nn.Conv1d(*shape), nn.ReLU()


EQUAL = {
    "mlp": lambda: (nn.Linear(47, 256), nn.ReLU(), *head(256, 512)),
    "cnn": lambda: (Swap(), *conv(6, 32, 5), nn.Flatten(), *head(46 * 32, 128)),
    "lstm": lambda: (LastState(6, 128, batch_first=True), *head(128, 512)),
    "cnn-lstm": lambda: (
        *(Swap(), *conv(6, 64, 7, 2), *conv(64, 64, 5, 2), Swap()),
        *(LastState(64, 128, batch_first=True), *head(128, 128)),
    ),
}


def equal(data, family, epochs, fits):
    x = torch.tensor(data["standard_features" if family == "mlp" else "standard"])
    y, train, test = (torch.tensor(data[name]) for name in ("label", "equal", "test"))
    model, y, seconds = nn.Sequential(*EQUAL[family]()), y.long(), []
    fresh = {name: value.clone() for name, value in model.state_dict().items()}

    for count in [1] + [epochs] * fits:
        began = time.perf_counter()
        model.load_state_dict(fresh)
        optimiser = torch.optim.Adam(model.parameters(), 0.001, fused=True)
        for _ in range(count):
            for rows in train[torch.randperm(len(train))].split(64):
                optimiser.zero_grad()
                nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
                optimiser.step()
        seconds.append(time.perf_counter() - began)
    return {
        "seconds": seconds[1:],
        "accuracy": (model(x[test]).argmax(dim=1) == y[test]).float().mean().item(),
    }


if __name__ == "__main__":
    path, _, family, *counts = sys.argv[1:]
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    print(json.dumps(equal(dict(np.load(path)), family, *map(int, counts))))
