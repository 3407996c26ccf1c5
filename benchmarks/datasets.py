"""The public data sets as studies, from the example study files."""

import json
import tomllib
from pathlib import Path

import numpy as np
from measure import real_data

EXAMPLES = Path(__file__).parents[1] / "examples"
FAMILIES = ("mlp", "cnn", "lstm", "cnn-lstm")
FOREST = {"estimator": "sklearn.ensemble:RandomForestClassifier"}
# Median accuracies in M. Matey-Sanz's thesis (doi:10.5281/zenodo.13843366), in the order of FAMILIES.
THESIS = {
    "phone": (0.861, 0.886, 0.865, 0.868),
    "watch": (0.822, 0.874, 0.875, 0.869),
    "fused": (0.879, 0.902, 0.889, 0.901),
}


def example(name, **changes):
    """The tables of an example study, with its paths made absolute."""
    tables = tomllib.loads((EXAMPLES / f"{name}.toml").read_text(encoding="utf-8"))
    folder = next(path for path in (real_data() / name, real_data() / "layouts" / name) if path.is_dir())
    for table in (tables["data"], tables.get("labels", {})):
        if "files" in table:
            table["files"] = f"{folder.as_posix()}/{table['files']}"
    return tables | changes


def watch(**changes):
    tables = example("spsw", sources={}, **changes)
    tables["data"]["files"] = tables["data"]["files"].replace("{device}", "sw")
    return tables


def write_study(path, tables):
    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{json.dumps(key)} = {toml(inner)}" for key, inner in value.items()) + "}"
        return json.dumps(value, ensure_ascii=False)

    path.write_text("".join(f"{name} = {toml(table)}\n" for name, table in tables.items()), encoding="utf-8")
    return path


def write_arrays(path):
    """The watch's windows for the peers. `test` is the first subject, and `equal` 9,600 other rows."""
    import harlab

    windows = harlab.load_cohort(harlab.Study.from_tables(watch())).windows()
    x, test = windows.to_array(), windows.subject == windows.subject[0]
    full_range = np.float32([78.45] * 3 + [34.91] * 3)[:, None]
    features, scaled = (
        harlab.features(one, channels=windows.channels, rate=100) for one in (x, x / full_range)
    )

    def standard(values):
        seen = values[~test].reshape(-1, values.shape[-1])
        return (values - seen.mean(axis=0)) / seen.std(axis=0)

    inputs = {
        "standard": standard(x.swapaxes(1, 2)),
        "standard_features": standard(features),
        "scaled_features": scaled,
    }
    equal = np.resize(np.flatnonzero(~test), 9600)
    np.savez(path, windows=x, label=windows.label, test=test, equal=equal, **inputs)
    return path
