"""Monthly aggregates and trends of any count. A month is 30 days, counted back from the cutoff."""

from collections.abc import Callable, Iterator
from functools import partial

from features.catalog.declaration import MONTH_DAYS, MONTHS, Feature, N, Summary, X, divide


def monthly(
    summary: Summary, name: str, noun: str, count_in: Callable[[int], str], needs: str = "", each_month: bool = False
) -> Iterator[Feature]:
    """`count_in(0)` is the aggregate for the latest month. With `each_month`, the earlier counts are features too."""
    for month in range(MONTHS):
        when = f"{month * MONTH_DAYS} to {(month + 1) * MONTH_DAYS - 1} days ago"
        hidden = month == 0 or not each_month
        yield summary.count(
            f"{name}_month_{month}", "monthly", count_in(month), f"{N} {noun} {when}", needs, is_intermediate=hidden
        )

    months = [f"@{name}_month_{month}" for month in range(MONTHS)]
    latest, *earlier = months
    middle = (MONTHS - 1) / 2
    slope = " + ".join(f"{middle - age} * {month}" for age, month in enumerate(months))
    slope = f"({slope}) / {sum((middle - age) ** 2 for age in range(MONTHS))}"
    rise = f"{latest} - {_mean(earlier)}"

    feature = partial(summary.subject.derived, needs=needs, inputs=months)
    yield feature(f"{name}_monthly_mean", "monthly", _mean(months), f"{X} {noun} a month on average")
    yield feature(f"{name}_monthly_std", "monthly", _std(months), f"{noun} vary by {X} from month to month")
    yield feature(f"{name}_monthly_max", "monthly", f"greatest({', '.join(months)})", f"{N} {noun} in the best month")
    median = f"list_median([{', '.join(months)}])"
    yield feature(f"{name}_monthly_median", "monthly", median, f"{X} {noun} in a typical month")
    yield feature(f"{name}_trend", "trend", slope, f"{noun} change by {X} a month")
    meaning = f"the last month's {noun} exceed the earlier months' by {X} times their"
    yield feature(f"{name}_rise", "trend", divide(rise, _mean(earlier)), f"{meaning} mean")
    yield feature(f"{name}_surge", "trend", divide(rise, _std(earlier)), f"{meaning} usual swing")


def in_month(value: str) -> Callable[[int], str]:
    """For rows that have an `ago`."""
    return lambda month: f"sum(if(ago // {MONTH_DAYS} = {month}, {value}, 0))"


def _mean(counts: list[str]) -> str:
    return f"({' + '.join(counts)})::double / {len(counts)}"


def _std(counts: list[str]) -> str:
    # Whole numbers up to the last division, so that equal months give exactly 0.
    squares = " + ".join(f"{count}::double * {count}" for count in counts)
    return f"sqrt(greatest({len(counts)} * ({squares}) - ({' + '.join(counts)})::double ** 2, 0)) / {len(counts)}"
