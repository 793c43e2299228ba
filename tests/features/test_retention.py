from datetime import date

from features.cohorts.retention import FirstBuyers, measure_retention
from features.staging import stage
from tests.staging.conftest import Desk


def test_each_months_first_buyers_are_followed_through_the_whole_months(tmp_path):
    bought = {
        "a": "01-05 01-09 02-01 04-30",
        "b": "01-31 04-02 04-03",
        "c": "03-01 04-01 05-02",
        "d": "03-31",
        "e": "05-01",
    }
    desk = Desk(tmp_path)
    desk.put("log.csv", "who,when", *(f"{who},2024-{day}" for who, days in bought.items() for day in days.split()))
    log = stage(desk.settings({"user": "who", "time": "when"}), desk.workers)
    retention = measure_retention(log, date(2024, 5, 30), desk.workers)
    assert (retention.period, retention.starts_with_log) == ("month", True)
    assert retention.cohorts == [FirstBuyers(date(2024, 1, 1), 2, [0.5, 0, 1]), FirstBuyers(date(2024, 3, 1), 2, [0.5])]
    assert measure_retention(log, date(2024, 5, 31), desk.workers).cohorts[1].shares == [0.5, 0.5]
    # Those who first bought before the twelve latest months are no new buyers of a later one.
    assert [one.start.month for one in measure_retention(log, date(2025, 2, 28), desk.workers).cohorts] == [3, 5]
    assert measure_retention(log, date(2024, 1, 5), desk.workers).cohorts == []
