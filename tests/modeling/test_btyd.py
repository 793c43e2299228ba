"""BG/NBD and Gamma-Gamma, against customers who are simulated by the story that each tells."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from flows.modeling.forecasts.btyd import BgNbd, gamma_gamma_baskets
from flows.modeling.rows import Rows

TRUE, CUSTOMERS, AGE, HORIZON = BgNbd(r=0.6, alpha=20, a=0.8, b=2.5), 10_000, 600, 90


@pytest.fixture(scope="module")
def days():
    """Each customer's repeat purchases, in days from their first. Those that never come are infinitely late."""
    random = np.random.default_rng(0)
    rates, leaving = random.gamma(TRUE.r, 1 / TRUE.alpha, CUSTOMERS), random.beta(TRUE.a, TRUE.b, CUSTOMERS)
    days = (random.exponential(size=(CUSTOMERS, 300)) / rates[:, None]).cumsum(axis=1)
    return np.where(np.arange(300) < random.geometric(leaving.clip(1e-6))[:, None], days, np.inf)


def cohort(days, age, window=np.inf):
    seen = days <= age
    return pl.DataFrame(
        {
            "user_id": range(CUSTOMERS),
            "merchant_id": "shop",
            "cutoff": date(2020, 1, 1) + timedelta(age),
            "pair_buy_days": 1 + seen.sum(axis=1),
            "pair_recency_days": age - np.where(seen, days, 0).max(axis=1),
            "pair_tenure_days": age,
        }
    ).filter(pl.col("pair_recency_days") < window)


def test_its_forecasts_add_up_to_what_its_own_customers_do(days):
    rows, later = Rows.of(cohort(days, AGE)), ((days > AGE) & (days <= AGE + HORIZON)).sum(axis=1)
    assert TRUE.chance(rows, HORIZON).sum() == pytest.approx((later > 0).sum(), rel=0.05)
    assert TRUE.purchases(rows, HORIZON).sum() == pytest.approx(later.sum(), rel=0.05)


def test_its_parameters_are_found_again_though_the_cohort_has_lost_most_customers(days):
    cohorts = [cohort(days, age, window=200) for age in range(100, AGE + 1, 100)]
    assert len(cohorts[-1]) < CUSTOMERS / 3
    assert vars(BgNbd.fit(Rows.of(pl.concat(cohorts)))) == pytest.approx(vars(TRUE), rel=0.12)


def test_a_basket_is_drawn_towards_everyones_as_far_as_is_right():
    random, (p, q, scale) = np.random.default_rng(0), (4, 5, 30)
    counts, rates = random.integers(1, 6, CUSTOMERS), random.gamma(q, 1 / scale, CUSTOMERS)
    means = random.gamma(p * counts, 1 / rates) / counts
    baskets = gamma_gamma_baskets(Rows.of(pl.DataFrame({"pair_buy_days": counts, "pair_basket_mean": means})))
    assert baskets == pytest.approx(p * (scale + counts * means) / (p * counts + q - 1), rel=0.1)
