import time

import pytest

from shiftora.retries import poll, retry


@pytest.fixture
def slept(monkeypatch):
    """The pauses, on a clock that only they move."""
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setattr(time, "monotonic", lambda: sum(pauses))
    return pauses


@pytest.mark.parametrize(
    ("limits", "found", "pauses"),
    [
        ({}, 0, [0.05, 0.1, 0.2]),
        ({"timeout": 0}, 3, []),
        ({"timeout": 3, "pauses": [2, 2, 2]}, 1, [2, 1]),
        ({"pauses": [5]}, 2, [5]),
    ],
)
def test_poll_ends_when_settled_or_out_of_time_or_pauses(slept, limits, found, pauses):
    assert (poll(iter([3, 2, 1, 0]).__next__, bool, **limits), slept) == (found, pauses)


def test_retry_raises_the_error_that_gets_no_pause(slept):
    with pytest.raises(ZeroDivisionError):
        retry(lambda: 1 / 0, lambda _, retried: [0, 4, None][retried])
    assert slept == [0, 4]
