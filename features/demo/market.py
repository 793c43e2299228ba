"""What all shoppers share: the calendar, the merchants and their items."""

from dataclasses import dataclass
from datetime import date, timedelta
from statistics import NormalDist

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

REAL_MERCHANTS = 4_995
FEWEST_MERCHANTS = 20
CATEGORIES = 1_658
BRANDS_PER_MERCHANT = 2

# A day is an index into STAMPS.
STAMPS = [f"{date(2014, 5, 11) + timedelta(days):%m%d}" for days in range(186)]
FIRST_CLICK_DAY = STAMPS.index("0520")
SALE_DAY = STAMPS.index("1111")
STRAY_DAY = STAMPS.index("1112")


def _day_shares(by_month: dict[str, float], by_day: dict[str, float]) -> Floats:
    volume: Floats = np.array([by_day.get(stamp, by_month[stamp[:2]]) for stamp in STAMPS[:STRAY_DAY]])
    return volume / float(volume.sum())


# Thousands of rows a day. The sale day's figures leave out the labelled pairs, which are placed there outright.
VISIT_SHARES = _day_shares(
    {"05": 205, "06": 198, "07": 158, "08": 162, "09": 207, "10": 281, "11": 600},
    {"0617": 420, "0626": 390, "0828": 320, "0909": 430}
    | {"1105": 750, "1106": 780, "1107": 820, "1108": 970, "1109": 1_210, "1110": 2_940, "1111": 7_500},
)
PURCHASE_SHARES = _day_shares(
    {"05": 11.4, "06": 9.5, "07": 9.1, "08": 8.9, "09": 11.6, "10": 14.3, "11": 13},
    {"0617": 26, "0626": 24, "0828": 22, "0909": 32, "1111": 523},
)


@dataclass(frozen=True)
class Market:
    """Merchants in order of their main category, so that neighbours appeal to the same shoppers."""

    merchant_ids: Ints
    traffic_shares: Floats
    sale_shares: Floats  # of the labelled pairs; 0 for merchants outside the study
    loyalty: Floats  # hidden standard score that drives both the log's repeat purchases and the labels
    cart_rate: Floats
    first_item: Ints
    item_count: Ints
    items: pl.DataFrame  # the log's item columns; a merchant's items are adjacent, best sellers first


def draw_market(rng: Generator, scale: float) -> Market:
    # A small demo keeps more merchants than its share, so that a shopper still has a choice.
    count = max(FEWEST_MERCHANTS, round(REAL_MERCHANTS * max(scale, scale**0.75)))
    # Evenly spaced scores: with random ones, the luck of a few giants would shift every total.
    size = rng.permutation([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
    traffic = match_quartiles(size, (143, 2_346, 4_396, 9_490, 743_217), extreme_score=3.7)
    assortment = 0.7 * size + 0.71 * rng.standard_normal(count)
    item_count = match_quartiles(assortment, (2, 65, 125, 246, 9_093), extreme_score=3.7).round().astype(np.int64)
    sale_traffic = np.minimum(traffic, 250_000) * (rng.permutation(count) < 0.4 * count)

    cart_rate = np.full(count, 0.0019)
    cart_farms = np.argsort(-size)[count // 30 :][: 1 + count // 2_000]
    cart_rate[cart_farms] = 0.06

    merchant_ids = rng.permutation(count) + 1
    return Market(
        merchant_ids=merchant_ids,
        traffic_shares=traffic / traffic.sum(),
        sale_shares=sale_traffic / sale_traffic.sum(),
        loyalty=rng.standard_normal(count),
        cart_rate=cart_rate,
        first_item=starts(item_count),
        item_count=item_count,
        items=_draw_items(rng, merchant_ids, item_count),
    )


def _draw_items(rng: Generator, merchant_ids: Ints, item_count: Ints) -> pl.DataFrame:
    merchants, merchant = len(merchant_ids), owners(item_count)
    items = len(merchant)

    category_weights = (np.arange(CATEGORIES) + 1.0) ** -1.35
    main_category = np.sort(rng.choice(CATEGORIES, merchants, p=category_weights / category_weights.sum()))
    category_spread = rng.lognormal(0.4, 0.9, merchants)
    category = main_category[merchant] + _side_lines(rng, category_spread[merchant])

    brands = round(BRANDS_PER_MERCHANT * merchants)
    brand_spread = rng.lognormal(-0.5, 1.2, merchants) * (rng.random(merchants) < 0.4)  # most sell one brand
    brand = rng.integers(brands, size=merchants)[merchant] + _side_lines(rng, brand_spread[merchant])

    return pl.DataFrame(
        {
            "item_id": rng.permutation(items) + 1,
            "cat_id": rng.permutation(CATEGORIES)[category % CATEGORIES] + 1,
            "seller_id": merchant_ids[merchant],
            "brand_id": pl.Series(brand % brands + 1).scatter(np.flatnonzero(rng.random(items) < 0.0017), None),
        }
    ).cast(pl.Int32)


def _side_lines(rng: Generator, spread: Floats) -> Ints:
    """How far each item lies from its merchant's main category or brand: mostly not at all."""
    return (spread * rng.exponential(size=len(spread)) ** 1.5).astype(np.int64)


def match_quartiles(scores: Floats, summary: tuple[int, int, int, int, int], extreme_score: float) -> Floats:
    """Map standard normal scores to values with the given minimum, three quartiles and maximum."""
    return np.exp(np.interp(scores, [-extreme_score, -0.674, 0, 0.674, extreme_score], np.log(summary)))


def owners(counts: Ints) -> Ints:
    """The parent of each child, given how many children each parent has: [2, 0, 1] gives [0, 0, 2]."""
    return np.repeat(np.arange(len(counts)), counts)


def starts(counts: Ints) -> Ints:
    """Where each parent's children start: [2, 0, 1] gives [0, 2, 2]."""
    return np.cumsum(counts) - counts
