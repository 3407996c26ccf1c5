"""Temperature scaling, so that a confidence of 0.8 is right four times in five."""

import numpy as np
from numpy.typing import NDArray

FEWEST_SUBJECTS, FEWEST_STEPS = 3, 110  # of a fit that can spare some subjects for some steps
_TEMPERATURES = np.geomspace(0.4, 12, 48)
# A few subjects give a noisy estimate, so it is drawn towards 1 as if this many more had agreed with that.
_PRIOR_SUBJECTS = 2


def temperature(probabilities: NDArray[np.float32], label: NDArray[np.intp], subjects: int) -> float:
    """The divisor of the logits that best predicts `label`, for windows of subjects that were not learnt."""
    logs = np.log(probabilities.T + np.float32(1e-30))
    right = logs[label, np.arange(len(label))].mean()
    losses = [np.log(np.exp(logs / np.float32(t)).sum(axis=0)).mean() - right / t for t in _TEMPERATURES]
    return float(_TEMPERATURES[np.argmin(losses)] ** (subjects / (subjects + _PRIOR_SUBJECTS)))
