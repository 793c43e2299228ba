"""A chunk of users and all that they do: users have pairs, pairs have visits, and visits have looks at items.

Each level is a set of arrays sorted by the level above, which keeps a user's rows adjacent. The bare numbers are
tuned so that scale 1 reproduces the published totals and quartiles.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from features.demo.market import (
    FIRST_CLICK_DAY,
    PURCHASE_SHARES,
    SALE_DAY,
    STAMPS,
    STRAY_DAY,
    VISIT_SHARES,
    Flags,
    Floats,
    Ints,
    Market,
    match_quartiles,
    owners,
    starts,
)

ACTIONS = CLICK, CART, BUY, FAVORITE = range(4)
POSITIVE_RATE = 0.0612
STRAY_CLICKS = 46
USERS_PER_FARMER = 2_501  # odd, so that farmers fall in both the training and the test file
BLANK = -1

# Code: (share of users, effect on the log-odds of coming back).
AGES = {
    BLANK: (0.0052, -0.05),
    0: (0.2190, -0.05),
    1: (0.0001, 0.0),
    2: (0.1220, -0.24),
    3: (0.2630, -0.04),
    4: (0.1920, 0.10),
    5: (0.0960, 0.15),
    6: (0.0832, 0.12),
    7: (0.0165, 0.02),
    8: (0.0030, 0.02),
}
GENDERS = {BLANK: (0.0152, -0.10), 0: (0.6735, 0.07), 1: (0.2867, -0.14), 2: (0.0246, -0.10)}


class Tables(NamedTuple):
    log: pl.DataFrame
    profiles: pl.DataFrame
    train: pl.DataFrame
    test: pl.DataFrame


@dataclass(frozen=True)
class Habits:
    """One value per user."""

    merchants: Ints
    depth: Floats
    buy_rate: Floats
    favorite_rate: Floats


@dataclass(frozen=True)
class Pairs:
    user: Ints
    merchant: Ints
    is_labelled: Flags


@dataclass(frozen=True)
class Visits:
    pair: Ints
    day: Ints
    looks: Ints
    is_purchase: Flags


def draw_shoppers(rng: Generator, market: Market, user_ids: Ints, is_first: bool) -> Tables:
    """These users' rows of each file. The first chunk also holds the stray clicks that follow the sale."""
    users = len(user_ids)
    age, age_effect = _draw_codes(rng, AGES, users)
    gender, gender_effect = _draw_codes(rng, GENDERS, users)
    profiles = pl.DataFrame({"user_id": user_ids, "age_range": age, "gender": gender})

    habits = _draw_habits(rng, users)
    pairs = _draw_pairs(rng, market, habits)
    visits = _draw_visits(rng, market, habits, pairs)
    user, item, day, action = _draw_events(rng, market, habits, pairs, visits)
    if is_first:
        day[rng.choice(np.flatnonzero(action == CLICK), min(STRAY_CLICKS, users // 10))] = STRAY_DAY
    log = market.items[item].select(
        pl.Series("user_id", user_ids[user]),
        pl.all(),
        pl.Series("time_stamp", STAMPS).gather(day),
        pl.Series("action_type", action),
    )

    labelled_user = pairs.user[pairs.is_labelled]
    labelled = pl.DataFrame(
        {
            "user_id": user_ids[labelled_user],
            "merchant_id": market.merchant_ids[pairs.merchant[pairs.is_labelled]],
            "label": _draw_labels(rng, market, pairs, visits, age_effect + gender_effect),
        }
    )
    in_train = labelled_user % 2 == 0
    test = labelled.filter(~in_train).select("user_id", "merchant_id", prob=pl.lit(None, pl.Float64))
    return Tables(log, profiles, labelled.filter(in_train), test)


def _draw_codes(rng: Generator, codes: dict[int, tuple[float, float]], users: int) -> tuple[pl.Series, Floats]:
    shares, effects = np.array(list(codes.values())).T
    drawn = rng.choice(len(codes), users, p=shares)
    return pl.Series(list(codes)).replace(BLANK, None).gather(drawn), effects[drawn]


def _draw_habits(rng: Generator, users: int) -> Habits:
    merchants = match_quartiles(rng.standard_normal(users), (1, 12, 22, 42, 1_900), extreme_score=4.6)
    habits = Habits(
        merchants=merchants.round().astype(np.int64),
        depth=_around_one(rng, 0.5, users),
        buy_rate=0.118 * _around_one(rng, 0.5, users) * (merchants / 50) ** -0.15,
        favorite_rate=0.08 * rng.gamma(0.4, 1 / 0.4, users),  # many never use favourites
    )
    # A small demo is too small to have extremes by chance, so click farmers of three kinds are planted.
    farmers = np.arange(USERS_PER_FARMER - 1, users, USERS_PER_FARMER)
    habits.merchants[farmers] = 400
    habits.depth[farmers] = 3
    habits.depth[farmers[0::3]] = 14
    habits.buy_rate[farmers[1::3]] = 0.9
    habits.favorite_rate[farmers[2::3]] = 0.9
    return habits


def _draw_pairs(rng: Generator, market: Market, habits: Habits) -> Pairs:
    users, merchants = len(habits.merchants), len(market.merchant_ids)
    # As in the real sample, every user is a new buyer of at least one merchant on the sale day.
    new_buyer = owners(rng.geometric(0.81, users))
    new_merchant = rng.choice(merchants, len(new_buyer), p=market.sale_shares)

    # Half of a user's merchants lie near a spot of their own. Spots are uniform, so each merchant keeps its share.
    browser = owners(habits.merchants)
    reach = np.where(rng.random(len(browser)) < 0.5, 0.15, 1.0)
    spot = (rng.random(users)[browser] + reach * rng.random(len(browser))) % 1
    browsed_merchant = np.searchsorted(np.cumsum(market.traffic_shares)[:-1], spot)

    labelled_keys = new_buyer * merchants + new_merchant
    keys = np.sort(np.concatenate([labelled_keys, browser * merchants + browsed_merchant]))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    is_labelled = np.zeros(len(keys), np.bool_)
    is_labelled[np.searchsorted(keys, labelled_keys)] = True
    return Pairs(keys // merchants, keys % merchants, is_labelled)


def _draw_visits(rng: Generator, market: Market, habits: Habits, pairs: Pairs) -> Visits:
    count = len(pairs.user)
    interest = habits.depth[pairs.user] * _around_one(rng, 0.8, count)

    # A user's visits fall on a short list of outings, so that active days are few.
    outings = 2 + (1.75 * habits.merchants**0.8).astype(np.int64)
    outing_days = rng.choice(len(VISIT_SHARES), outings.sum(), p=VISIT_SHARES)
    visit_count = 1 + _geometric(rng, np.where(pairs.is_labelled, 1.3, 0.2) * interest**0.7)
    pair, first_visit = owners(visit_count), starts(visit_count)
    user = pairs.user[pair]
    day = outing_days[starts(outings)[user] + (rng.random(len(pair)) * outings[user]).astype(np.int64)]
    day[first_visit[pairs.is_labelled]] = SALE_DAY

    buy_chance = habits.buy_rate[pairs.user] * (PURCHASE_SHARES / VISIT_SHARES)[day[first_visit]]
    is_purchase = np.zeros(len(pair), np.bool_)
    is_purchase[first_visit] = pairs.is_labelled | (rng.random(count) < buy_chance)

    # Buyers at a merchant with loyal customers buy again; labelled pairs by definition have not yet.
    buyers = np.flatnonzero(is_purchase[first_visit] & ~pairs.is_labelled)
    repeater = buyers[owners(_geometric(rng, 0.072 * np.exp(0.65 * market.loyalty[pairs.merchant[buyers]])))]
    repeat_day = rng.choice(len(PURCHASE_SHARES), len(repeater), p=PURCHASE_SHARES)
    pair = np.insert(pair, first_visit[repeater], repeater)
    day = np.insert(day, first_visit[repeater], repeat_day)
    is_purchase = np.insert(is_purchase, first_visit[repeater], True)

    looks = 1 + _geometric(rng, (np.where(pairs.is_labelled, 1.25, 0.95) * interest)[pair])
    return Visits(pair, day, looks, is_purchase)


def _draw_events(
    rng: Generator, market: Market, habits: Habits, pairs: Pairs, visits: Visits
) -> tuple[Ints, Ints, Ints, Ints]:
    """The user, item, day and action of each log row."""
    visit, first_look = owners(visits.looks), starts(visits.looks)
    pair, day = visits.pair[visit], visits.day[visit]
    user, merchant, looks = pairs.user[pair], pairs.merchant[pair], len(visit)

    # Low ranks are the best sellers, and every visit starts at the item that drew the user to the merchant.
    rank = rng.random(looks)
    rank[first_look] = rng.random(len(pairs.user))[visits.pair]
    item = market.first_item[merchant] + (rank * rank * market.item_count[merchant]).astype(np.int64)

    rows = np.zeros((looks, len(ACTIONS)), np.int64)
    mean_repeats = np.full(looks, 0.25)  # repeated clicks are the log's exact duplicates
    bought = first_look[visits.is_purchase]
    mean_repeats[bought] = 1.2
    rows[:, CLICK] = (1 + _geometric(rng, mean_repeats)) * (day >= FIRST_CLICK_DAY)
    rows[:, CART] = rng.random(looks) < market.cart_rate[merchant]
    rows[:, FAVORITE] = rng.random(looks) < habits.favorite_rate[user]
    rows[bought, BUY] = np.minimum(1 + _geometric(rng, 0.34 * _around_one(rng, 1.0, len(bought))), 10)

    look, action = np.divmod(owners(rows.ravel()), len(ACTIONS))
    return user[look], item[look], day[look], action


def _draw_labels(rng: Generator, market: Market, pairs: Pairs, visits: Visits, profile_effect: Floats) -> Ints:
    """Whether each labelled pair comes back. The effects are weak on purpose: the best possible AUC is near .70."""
    looks = np.bincount(visits.pair, visits.looks)[pairs.is_labelled]
    came_earlier = np.bincount(visits.pair, visits.day < SALE_DAY)[pairs.is_labelled] > 0
    odds = np.exp(
        0.56 * market.loyalty[pairs.merchant[pairs.is_labelled]]
        + 0.47 * np.log(looks)
        - 0.15 * came_earlier  # an earlier visit still helps on balance, through the looks that it adds
        + profile_effect[pairs.user[pairs.is_labelled]]
    )
    for _ in range(20):  # converges on the real positive rate, whichever merchants were drawn
        odds *= POSITIVE_RATE / np.mean(odds / (1 + odds))
    return rng.binomial(1, odds / (1 + odds), len(odds))


def _around_one(rng: Generator, sigma: float, count: int) -> Floats:
    """Log-normal factors with a mean of 1."""
    return rng.lognormal(-(sigma**2) / 2, sigma, count)


def _geometric(rng: Generator, mean: Floats) -> Ints:
    """Geometric counts from 0 up, with the given means. Faster than `rng.geometric` where each has its own."""
    return (rng.standard_exponential(len(mean)) / np.log1p(1 / mean)).astype(np.int64)
