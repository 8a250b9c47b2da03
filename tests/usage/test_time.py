from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.errors import UsageError
from sensestream.core.store.versions import to_ms
from sensestream.core.usage.periods import Step, period_bounds, usual_step
from sensestream.core.usage.time_ranges import EARLIEST, LATEST, TimeRange


def ms(*parts):
    return to_ms(datetime(*parts))


def spread(days, count=500):
    return np.linspace(ms(2020, 1, 1), ms(2020, 1, 1) + days * 86_400_000, count).astype(np.int64)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2025", ms(2025, 1, 1), ms(2026, 1, 1)),
        ("2024-12", ms(2024, 12, 1), ms(2025, 1, 1)),
        ("2020 .. 2024-02-28", ms(2020, 1, 1), ms(2024, 2, 29)),
        ("..2020", EARLIEST, ms(2021, 1, 1)),
        ("2025-03-01T10:00+02:00..", ms(2025, 3, 1, 8), LATEST),
    ],
)
def test_a_time_range_includes_both_ends_whole(text, start, end):
    assert TimeRange.parse(text, "--after") == (start, end)


def test_a_duration_counts_back_from_now():
    start, end = TimeRange.parse("30d", "--after")
    assert abs(start - to_ms(datetime.now(UTC) - timedelta(30))) < 60_000
    assert end == LATEST


@pytest.mark.parametrize(
    "text", ["", "..", "2025-13", "2025-00", "1/2/2025", "2025..2020", "9999y"]
)
def test_a_wrong_time_range_is_refused(text):
    with pytest.raises(UsageError):
        TimeRange.parse(text, "--after")


@pytest.mark.parametrize(
    ("days", "name"), [(0.5, "hour"), (10, "day"), (90, "week"), (400, "month"), (3650, "year")]
)
def test_the_usual_period_fits_the_span_and_ignores_a_wrong_date(days, name):
    times = spread(days)
    wrong = np.array([0, *times, ms(9999, 1, 1)])
    assert usual_step(times).name == usual_step(wrong).name == name
    step = usual_step(times)
    assert period_bounds(times, step).tolist() == period_bounds(wrong, step).tolist()


def test_documents_dated_by_year_are_shown_by_year():
    assert usual_step(np.repeat([ms(2020, 1, 1), ms(2021, 1, 1)], 200)).name == "year"


def test_a_backlog_sent_within_an_hour_is_no_history():
    assert usual_step(spread(0.04)) is None


def test_too_many_periods_are_refused():
    with pytest.raises(UsageError, match="limit"):
        period_bounds(spread(3650), Step.parse("hour"))


@given(
    st.datetimes(datetime(200, 1, 1), datetime(9000, 1, 1)),
    st.sampled_from(["hour", "day", "week", "month", "quarter", "year", "decade", "10d", "5y"]),
)
def test_a_time_lies_in_its_own_period(moment, name):
    start, end = period_bounds(np.array([to_ms(moment)]), Step.parse(name))
    assert start <= to_ms(moment) < end
