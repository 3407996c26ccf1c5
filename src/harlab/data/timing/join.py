"""Put streams side by side over the time that they share."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harlab.data.timing.resample import Piece

_AHEAD = 64  # pieces held of the other stream, in which to find a stretch whose clock jumped
_TOGETHER = 2.0  # seconds within which two stretches count as begun together


def join(lead: Iterator[Piece], other: Iterator[Piece], rate: float) -> Iterator[Piece]:
    """The overlaps of two streams, in the order of `lead`.

    A clock that jumps back may pass the same time twice, so streams are paired lap by lap. Where one
    lacks a lap of the other, they find each other again at a stretch that both begin together.
    """
    ahead: deque[Piece] = deque()
    laps = 0  # by which the other is in front

    def fits(piece: Piece, mate: Piece) -> bool:
        together = piece.opens and mate.opens and abs(piece.start - mate.start) < _TOGETHER * rate
        return (
            mate.start < piece.stop and piece.start < mate.stop and (together or mate.lap - piece.lap == laps)
        )

    for piece in lead:
        while piece.stop > piece.start:
            found = next((at for at, mate in enumerate(ahead) if fits(piece, mate)), None)
            if found is None:
                passed = ahead and (ahead[-1].lap - laps, ahead[-1].start) >= (piece.lap, piece.stop)
                if len(ahead) >= _AHEAD and (ahead[0].lap - laps, ahead[0].stop) <= (piece.lap, piece.start):
                    ahead.popleft()
                if (
                    len(ahead) >= _AHEAD
                    or (passed and not piece.opens)
                    or (more := next(other, None)) is None
                ):
                    break
                ahead.append(more)
                continue
            for _ in range(found):
                ahead.popleft()
            mate = ahead[0]
            laps = mate.lap - piece.lap
            start, stop = max(piece.start, mate.start), min(piece.stop, mate.stop)
            left, right = piece.between(start, stop), mate.between(start, stop)
            values = np.vstack([left.values, right.values])
            yield replace(
                left, values=values, opens=left.opens or right.opens, spans=left.spans + right.spans
            )
            piece, ahead[0] = piece.between(stop, piece.stop), mate.between(stop, mate.stop)
            if stop == mate.stop:
                ahead.popleft()
    deque(other, maxlen=0)  # Its faults and counts are reported too.
