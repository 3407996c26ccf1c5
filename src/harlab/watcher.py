"""How a caller hears about work in progress."""

import logging
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Watcher:
    """By default notes go to the "harlab" logger as warnings, which Python shows on standard error."""

    note: Callable[[str], object] = logging.getLogger("harlab").warning
    begin: Callable[[int, int], object] = lambda done, planned: None  # counts of fits
    advance: Callable[[float], None] = lambda share: None  # shares of a fit, from any thread


LOGGING = Watcher()
