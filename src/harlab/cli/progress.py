"""Progress on standard error, and a prompt end on Ctrl-C."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from harlab.cli.console import note

if TYPE_CHECKING:
    from harlab.watcher import Watcher


@contextmanager
def watching(interrupted: str) -> Iterator["Watcher"]:
    """A bar with the time left, and the notes above it. `interrupted` says how to go on after Ctrl-C."""
    try:
        from rich import progress
        from rich.console import Console

        from harlab.watcher import Watcher

        console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            "fits,",
            progress.TimeRemainingColumn(),
            "left",
        )
        bar = progress.Progress(
            *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
        )
        with bar:
            task, tenths = bar.add_task("", visible=False), {0}

            def begin(done: int, planned: int) -> None:
                bar.reset(task, total=planned, completed=done, visible=True)
                if done:
                    console.print(f"{done:,} of {planned:,} fits are already done.")

            def advance(share: float) -> None:
                bar.advance(task, share)
                state = bar.tasks[0]
                # A log file gets a line for each tenth of a run that is long enough to be watched.
                if (
                    bar.disable
                    and (state.elapsed or 0) > 10
                    and (tenth := int(state.percentage) // 10) not in tenths
                ):
                    tenths.add(tenth)
                    left = timedelta(seconds=state.time_remaining or 0)
                    console.print(f"{state.completed:,.0f} of {state.total:,.0f} fits, {left} left")

            yield Watcher(lambda text: console.print(f"note: {text}"), begin, advance)
    except KeyboardInterrupt:
        note(f"Stopped. {interrupted}")
        sys.stdout.flush()
        os._exit(130)  # an ordinary exit would wait for fits that cannot be interrupted, such as a forest's
