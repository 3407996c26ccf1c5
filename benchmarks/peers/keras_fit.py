"""Keras as a peer. Usage: keras_fit.py WINDOWS.npz recipe|equal FAMILY EPOCHS [FITS]. Prints JSON."""

import json
import sys
import time

import keras
import numpy as np
from keras import layers

FULL_RANGE = np.float32([78.45] * 3 + [34.91] * 3)[:, None]


def dense(*widths):
    return [layers.Dense(width, activation="relu") for width in widths]


def conv(filters, kernel, **options):
    return layers.Conv1D(filters, kernel, activation="relu", **options)


def published(family, data):
    """The thesis's network for the watch, its learning rate, and its inputs."""
    x = data["windows"] / FULL_RANGE
    if family == "mlp":
        return dense(256, 512), 0.001, data["scaled_features"]
    if family == "cnn":
        return [conv(128, 25, padding="same"), layers.Flatten(), *dense(256)], 0.0005, x
    if family == "lstm":
        return [layers.LSTM(128), *dense(512)], 0.001, x.swapaxes(1, 2)
    blocks = [layers.TimeDistributed(conv(64, 7)), layers.TimeDistributed(layers.Flatten())]
    return [*blocks, layers.LSTM(128), *dense(128)], 0.0005, x.swapaxes(1, 2).reshape(-1, 5, 10, 6)


EQUAL = {
    "mlp": lambda: dense(256, 512),
    "cnn": lambda: [conv(32, 5), layers.Flatten(), *dense(128)],
    "lstm": lambda: [layers.LSTM(128), *dense(512)],
    "cnn-lstm": lambda: [conv(64, 7, strides=2), conv(64, 5, strides=2), layers.LSTM(128), *dense(128)],
}


def build(body, rate, x, classes, **options):
    model = keras.Sequential([keras.Input(x.shape[1:]), *body, layers.Dense(classes, activation="softmax")])
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", **options)
    return model


class EpochClock(keras.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.marks = [time.perf_counter()]

    def on_epoch_end(self, epoch, logs=None):
        self.marks.append(time.perf_counter())


def recipe(data, family, epochs):
    """One fold with a plain `fit`, as published."""
    (body, rate, x), y, test = published(family, data), data["label"], data["test"]
    began, clock = time.perf_counter(), EpochClock()
    model = build(body, rate, x, int(y.max()) + 1)
    stop = keras.callbacks.EarlyStopping("loss", min_delta=0.001, patience=5)
    model.fit(x[~test], y[~test], batch_size=64, epochs=epochs, callbacks=[stop, clock], verbose=0)
    accuracy = (model.predict(x[test], verbose=0).argmax(axis=1) == y[test]).mean()
    times = np.diff(clock.marks)
    return {
        "seconds": time.perf_counter() - began,
        "epochs": len(times),
        "epoch": times[1:].mean(),
        "accuracy": accuracy,
    }


def equal(data, family, epochs, fits):
    """Keras at its quickest: one compiled model for all fits, and a whole epoch in each call."""
    x, y, train = data["standard_features" if family == "mlp" else "standard"], data["label"], data["equal"]
    model = build(
        EQUAL[family](), 0.001, x, int(y.max()) + 1, jit_compile=True, steps_per_execution=len(train) // 64
    )
    model.optimizer.build(model.trainable_variables)
    fresh, seconds = [(v, v.numpy()) for v in (*model.variables, *model.optimizer.variables)], []
    for count in [1] + [epochs] * fits:
        began = time.perf_counter()
        for variable, value in fresh:
            variable.assign(value)
        model.fit(x[train], y[train], batch_size=64, epochs=count, verbose=0)
        seconds.append(time.perf_counter() - began)
    predicted = np.asarray(model(x[data["test"]])).argmax(axis=1)
    return {"seconds": seconds[1:], "accuracy": (predicted == y[data["test"]]).mean()}


if __name__ == "__main__":
    path, job, family, *counts = sys.argv[1:]
    keras.utils.set_random_seed(0)
    print(json.dumps({"recipe": recipe, "equal": equal}[job](dict(np.load(path)), family, *map(int, counts))))
