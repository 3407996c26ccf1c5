"""TSFEL computing the seven statistics of each channel. Usage: tsfel_features.py WINDOWS.npz COUNT"""

import json
import sys
import time

import numpy as np
import tsfel

WANTED = ("Mean", "Median", "Max", "Min", "Standard deviation", "Peak to peak distance", "Root mean square")

if __name__ == "__main__":
    known = {name: one for domain in tsfel.get_features_by_domain().values() for name, one in domain.items()}
    settings = {"statistical": {name: known[name] for name in WANTED}}
    windows, seconds = list(np.load(sys.argv[1])["windows"][: int(sys.argv[2])].swapaxes(1, 2)), []
    for jobs in (None, -1):  # the quicker of one process and all cores counts
        began = time.perf_counter()
        table = tsfel.time_series_features_extractor(settings, windows, fs=100, verbose=0, n_jobs=jobs)
        seconds.append(time.perf_counter() - began)
    last = [float(table[f"0_{name}"].iloc[-1]) for name in WANTED]
    print(json.dumps({"seconds": min(seconds), "last": last}))
