import threading

import pytest

from harlab.tables.threads import ahead


def test_items_keep_their_order_and_an_error_its_place():
    def items():
        yield from range(10)
        raise ValueError("after ten")

    seen = []
    with pytest.raises(ValueError, match="after ten"):
        for item in ahead(items(), 4):
            seen.append(item)
    assert seen == list(range(10))


def test_a_reader_that_stops_early_lets_go_of_an_endless_source():
    made, closed = [], threading.Event()

    def endless():
        try:
            while True:
                made.append(1)
                yield 1
        finally:
            closed.set()

    items = ahead(endless(), 4)
    next(items)
    items.close()
    del items
    assert closed.wait(10)
    assert len(made) <= 5
