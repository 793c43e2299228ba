"""Every feature of a pair, computed the slow and obvious way. It shares no logic with sql/ or the catalog."""

from collections import Counter, defaultdict, namedtuple
from datetime import timedelta
from itertools import pairwise
from operator import attrgetter
from statistics import fmean, linear_regression, median, pstdev, stdev

import numpy as np
import polars as pl

# `ago` counts days back from the cutoff, and `action` is click, cart, buy, favorite or return.
Event = namedtuple("Event", "user merchant item category brand ago action quantity amount", defaults=(None, None))
WEIGHTS = {"click": 0.1, "cart": 0.2, "buy": 0.3, "favorite": 0.4}
PLURALS = {"item": "items", "category": "categories", "brand": "brands", "merchant": "merchants"}


def where(events, **wanted):
    """An unknown brand, category or item is equal to none."""
    for key, value in wanted.items():
        events = [event for event in events if value is not None and getattr(event, key) == value]
    return events


def within(events, days):
    return [event for event in events if event.ago < days]


def distinct(events, *keys):
    return len(set(map(attrgetter(*keys), events)))


def groups(events, key):
    found = defaultdict(list)
    for event in events:
        found[key(event)].append(event)
    return found


def visits(events):
    return distinct(events, "user", "ago")


def over(part, total):
    return part / total if total and part is not None else None


def of(statistic, values):
    return statistic(values) if values else None


def named(prefix, features):
    return {f"{prefix}_{name}": value for name, value in features.items()}


def spread(name, values):
    return named(name, {"mean": of(fmean, values), "std": of(pstdev, values), "max": of(max, values)})


def monthly(name, events, count):
    counts = [count([event for event in events if event.ago // 30 == month]) for month in range(6)]
    latest, *earlier = counts
    trends = {
        "monthly_median": median(counts),
        "trend": linear_regression(range(6), counts[::-1]).slope,
        "rise": over(latest - fmean(earlier), fmean(earlier)),
        "surge": over(latest - fmean(earlier), pstdev(earlier)),
    }
    return named(name, named("month", dict(enumerate(counts))) | spread("monthly", counts) | trends)


def activity(events):
    def counts(some):
        return {f"{action}s": len(where(some, action=action)) for action in WEIGHTS} | {"days": visits(some)}

    totals = counts(events)
    found = totals | {f"{name}_share": over(total, len(events)) for name, total in totals.items()}
    found |= {"events": len(events), "events_per_day": over(len(events), totals["days"])}
    for days in (1, 7, 30):
        for name, recent in counts(within(events, days)).items():
            found |= {f"{name}_{days}d": recent, f"{name}_{days}d_share": over(recent, totals[name])}
    seen = {event.ago for event in events}
    found |= {
        "first_seen_days": of(max, seen),
        "last_seen_days": of(min, seen),
        "seen_before_days": of(min, seen - {0}),
    }
    found |= {f"fading_days_{half}d": sum(2 ** (-ago / half) for ago in seen) for half in (7, 30)}
    buys = where(events, action="buy")
    return found | monthly("events", events, len) | monthly("days", events, visits) | monthly("buys", buys, len)


def breadth(events):
    found = {}
    for key, noun in PLURALS.items():
        # Two merchants' items are different items, even under one id.
        keys = ("merchant", "item") if key == "item" else (key,)
        found[noun] = distinct(events, *keys)
        for verb, action in (("clicked", "click"), ("bought", "buy"), ("favorited", "favorite")):
            found[f"{noun}_{verb}"] = distinct(where(events, action=action), *keys)
        found |= {f"{noun}_{days}d": distinct(within(events, days), *keys) for days in (1, 30)}
        found[f"{noun}_bought_1d"] = distinct(where(events, action="buy", ago=0), *keys)
        found[f"{noun}_bought_share"] = over(found[f"{noun}_bought"], found[noun])
    return found


def rhythm(buys):
    days = sorted({event.ago for event in buys})
    gaps = [older - newer for newer, older in pairwise(days)]
    recency, tenure = of(min, days), of(max, days)
    return {
        "buy_days": len(days),
        **{f"buy_days_{window}d": visits(within(buys, window)) for window in (30, 90, 180, 365)},
        **{f"fading_buy_days_{half}d": sum(2 ** (-ago / half) for ago in days) for half in (14, 60, 180)},
        **monthly("buy_days", buys, visits),
        "recency_days": recency,
        "tenure_days": tenure,
        "gap_mean": of(fmean, gaps),
        "gap_std": stdev(gaps) if len(gaps) > 1 else None,
        "gap_max": of(max, gaps),
        "gap_last": gaps[0] if gaps else None,
        "buy_rate": len(days) / (tenure / 30 + 1) if days else None,
        "repeat_rate": len(gaps) / (tenure / 30 + 1) if days else None,
        "silence": recency / (tenure + 30) if days else None,
        "overdue": recency / ((sum(gaps) + 30) / len(days)) if days else None,
    }


def cycle(buys, cutoff, horizon):
    days = sorted({event.ago for event in buys})
    gaps = [older - newer for newer, older in pairwise(days)]
    # Each purchase day's anniversaries, in days after the cutoff.
    returns = [[365 * years - ago for years in range(1, 9)] for ago in days]
    apart = [min(abs(day - horizon // 2) for day in theirs) for theirs in returns]
    weight = sum(2 ** -((distance / 35) ** 2) for distance in apart if distance <= 182)
    last = cutoff - timedelta(days[0]) if days else None
    renewal = pl.Series([last], dtype=pl.Date).dt.offset_by("1mo").item()
    return {
        "gap_median": of(median, gaps),
        "gap_spread": stdev(gaps) / fmean(gaps) if len(gaps) > 1 else None,
        "due_days": median(gaps) - days[0] if gaps else None,
        "month_due_days": max((renewal - cutoff).days, 0) if days else 0,
        "season_buy_days": sum(any(0 < day <= horizon for day in theirs) for theirs in returns),
        "season_weight": weight,
        "season_share": over(weight, len(days)),
        "anniversary_days": of(min, [day for theirs in returns for day in theirs if day > 0]),
    }


def trade(buys, horizon):
    buyers = Counter(ago for _, ago in {(event.user, event.ago) for event in buys})
    age, last = max(buyers) + 1, min(buyers)

    def beside(days, usual):
        days, usual = ([buyers[ago] for ago in agos if ago < age] for agos in (days, usual))
        return (sum(days) + 5) / (fmean(usual) * len(days) + 5)

    season = 1
    if age >= 371:
        compared = min(age - 364, 364)
        growth = beside(range(compared), range(364, 364 + compared))
        season = beside(range(364 - horizon, 364), range(364)) * max(growth, 1)
    return {
        "age_days": age,
        "buy_days_365d": sum(buyers[ago] for ago in range(last, last + 365)),
        "recent_share": beside(range(last, last + horizon), range(last, last + 364)),
        "open_share": 1,
        "season_share": season,
    }


def spend(buys, returns):
    def money(events):
        return sum(event.amount or 0 for event in events)

    baskets = [basket for _, basket in sorted(groups(buys, lambda event: event.ago).items())]
    amounts, units = [money(basket) for basket in baskets], sum(event.quantity or 0 for event in buys)
    net, weights = money(buys) - money(returns), [2 ** (-basket[0].ago / 180) for basket in baskets]
    return {
        "basket_lines": over(len(buys), len(baskets)),
        "basket_units": over(units, len(baskets)),
        "basket_mean": of(fmean, amounts),
        "basket_max": of(max, amounts),
        "basket_last": amounts[0] if amounts else None,
        "basket_recent": fmean(amounts, weights) if amounts else None,
        "unit_price": over(money(buys), units),
        "spend": net,
        "spend_90d": money(within(buys, 90)) - money(within(returns, 90)),
        "spend_rate": net / (baskets[-1][0].ago / 30 + 1) if baskets else None,
        "returned_share": over(money(returns), money(buys)),
        "return_days": visits(returns),
        "last_return_days": of(min, [event.ago for event in returns]),
    }


def across_merchants(events):
    def each(action, key):
        return [distinct(some, key) for some in groups(where(events, action=action), lambda e: e.merchant).values()]

    repeats = sum(days > 1 for days in each("buy", "ago"))
    return {
        "repeat_merchants": repeats,
        "repeat_share": over(repeats, len(each("buy", "ago"))),
        **spread("click_days_per_merchant", each("click", "ago")),
        **spread("buy_days_per_merchant", each("buy", "ago")),
        **spread("items_clicked_per_merchant", each("click", "item")),
        **spread("items_bought_per_merchant", each("buy", "item")),
        **monthly("merchants_clicked", where(events, action="click"), lambda some: distinct(some, "merchant")),
    }


def visitors(events):
    each = groups(events, lambda event: event.user).values()
    return {
        "visitors": len(each),
        "visitors_1d": distinct(where(events, ago=0), "user"),
        "fans": distinct(where(events, action="favorite"), "user"),
        "revisit_share": of(fmean, [visits(theirs) > 1 for theirs in each]),
        "conversion": over(distinct(where(events, action="buy"), "user"), len(each)),
        "events_per_visitor": over(len(events), len(each)),
    }


def buyers(own, market):
    """Each is a list of buyers, and a buyer a list of purchases. `market` has those of all subjects of this kind."""

    def repeat_share(days_known):
        here, overall = (
            [visits(buyer) > 1 for buyer in some if max(event.ago for event in buyer) >= days_known]
            for some in (own, market)
        )
        return fmean(here + [fmean(overall)] * 20) if own and overall else None

    days = [visits(buyer) for buyer in own]
    return {
        "buyers": len(own),
        "sales": sum(map(len, own)),
        "newcomer_share": of(fmean, [all(event.ago == 0 for event in buyer) for buyer in own]),
        "repeaters": len(own) - days.count(1),
        "repeat_share": repeat_share(0),
        "settled_repeat_share": repeat_share(30),
        "repeat_day_ratio": over(sum(days) - len(own), sum(days)),
        **spread("buy_days_per_buyer", days),
        **spread("buys_per_buyer", [len(buyer) for buyer in own]),
        **spread("items_per_buyer", [distinct(buyer, "item") for buyer in own]),
    }


def merchant_vectors(events):
    """By a dense SVD of the damped user-merchant matrix."""
    users, merchants = sorted({event.user for event in events}), sorted({event.merchant for event in events})
    matrix = np.zeros((len(users), len(merchants)))
    for event in events:
        matrix[users.index(event.user), merchants.index(event.merchant)] = 1
    _, values, right = np.linalg.svd(matrix / np.outer(np.sqrt(matrix.sum(1)), np.sqrt(np.sqrt(matrix.sum(0)))))
    vectors = (np.diag(values[:12]) @ right[:12]).T
    return {merchant: vector / np.linalg.norm(vector) for merchant, vector in zip(merchants, vectors, strict=True)}


def likeness(theirs, merchant, vectors):
    others = [vectors[other] for other in {event.merchant for event in theirs} - {merchant} if other in vectors]
    if not others or merchant not in vectors:
        return {"dot": 0, "cosine": None}
    dot = sum(vectors[merchant] @ other for other in others)
    return {"dot": dot, "cosine": dot / np.linalg.norm(sum(others))}


class Oracle:
    """`profiles` has each user's gender and age. `limits` has those of a user and a merchant, by action.

    A shop's log also needs the `cutoff` and the days of the `horizon`.
    """

    def __init__(self, events, profiles=None, limits=None, cutoff=None, horizon=None):
        self.cutoff, self.horizon = cutoff, horizon
        past = [event for event in events if event.ago >= 0]
        self.events = [event for event in past if event.action != "return"]
        self.buys, self.returns = where(past, action="buy"), where(past, action="return")
        self.profiles, self.limits = profiles or {}, limits or {}
        self.vectors = {"visits": merchant_vectors(self.events), "purchases": merchant_vectors(self.buys)}
        self.markets = {}
        self.trade = named("shop", trade(self.buys, horizon)) if horizon else {}

    def features(self, user, merchant):
        theirs, its = where(self.events, user=user), where(self.events, merchant=merchant)
        pair = where(theirs, merchant=merchant)
        found = self.profile(user) | named("user", across_merchants(theirs)) | named("merchant", visitors(its))
        for subject, events in (("user", theirs), ("pair", pair), ("merchant", its)):
            found |= named(subject, activity(events) | breadth(events))
        for subject, keys in (("user", {"user": user}), ("pair", {"user": user, "merchant": merchant})):
            buys = where(self.buys, **keys)
            found |= named(subject, rhythm(buys) | spend(buys, where(self.returns, **keys)))
            if self.horizon:
                found |= named(subject, cycle(buys, self.cutoff, self.horizon)) | self.trade
        for subject, quality, events in (("user", "vitality", theirs), ("merchant", "popularity", its)):
            weighted = sum(WEIGHTS[event.action] for event in events)
            found |= {f"{key}_{quality}": over(weighted, distinct(events, key)) or 0 for key in ("category", "brand")}
            limits = self.limits.get(subject, {})
            found[f"{subject}_limits_passed"] = sum(found[f"{subject}_{name}"] > limits[name] for name in limits)
        found |= {f"{action}s": len(where(pair, action=action)) for action in WEIGHTS}

        bought = self.profile(user) | {"merchant": merchant} | self.last_item(where(pair, action="buy"))
        for key in ("brand", "category"):
            found |= named(f"user_{key}", activity(where(theirs, **{key: bought[key]})))
        for key in ("merchant", "item", "brand", "category"):
            found |= named(key, self.buyers(**{key: bought[key]}))
        for name, key in (("brand", "brand"), ("category", "category"), ("gender", "gender"), ("age", "age_range")):
            found |= named(f"merchant_{name}", self.buyers(merchant=merchant, **{key: bought[key]}))
        return found | self.shares(found) | named("pair", self.similarity(theirs, merchant))

    def profile(self, user):
        gender, age = self.profiles.get(user, (None, None))
        return {"gender": 2 if gender is None else gender, "age_range": age or 0}

    @staticmethod
    def last_item(buys):
        latest = [event for event in buys if event.ago == min(other.ago for other in buys)]
        times = Counter(event.item for event in latest)
        best = min(latest, key=lambda event: (-times[event.item], event.item), default=None)
        return {key: getattr(best, key, None) for key in ("item", "category", "brand")}

    def buyers(self, **subject):
        keys = tuple(subject)
        if keys not in self.markets:
            self.markets[keys] = groups(
                self.buys, lambda e: (e.user, *((e._asdict() | self.profile(e.user))[key] for key in keys))
            )
        market, wanted = self.markets[keys], list(subject.values())
        own = [buyer for (_, *values), buyer in market.items() if values == wanted and None not in wanted]
        return buyers(own, market.values())

    @staticmethod
    def shares(found):
        shares = {"pair_events_vs_visitors": over(found["pair_events"], found["merchant_events_per_visitor"])}
        for part, total, counts in (
            ("pair", "user", "events buys days items categories"),
            ("pair", "merchant", "items categories"),
            ("user_brand", "user", "buys"),
            ("user_category", "user", "events buys"),
            ("merchant_brand", "merchant", "buyers sales"),
            ("merchant_brand", "brand", "buyers sales"),
            ("merchant_category", "merchant", "buyers sales"),
            ("merchant_category", "category", "buyers sales"),
            ("item", "merchant", "buyers"),
        ):
            for count in counts.split():
                shares[f"{part}_{count}_of_{total}"] = over(found[f"{part}_{count}"], found[f"{total}_{count}"])
        for peers in ("merchant_gender", "merchant_age"):
            shares[f"{peers}_buyers_share"] = over(found[f"{peers}_buyers"], found["merchant_buyers"])
        return shares

    def similarity(self, theirs, merchant):
        bought, sold = where(theirs, action="buy"), where(self.buys, merchant=merchant)
        peers = {event.merchant for event in bought} - {merchant}
        found = {"peer_repeat_share": of(fmean, [self.buyers(merchant=peer)["repeat_share"] for peer in peers])}
        for key in ("brand", "category"):
            matches = [
                times * distinct(where(sold, **{key: value}), "user") / (distinct(sold, "user") or 1)
                for value, times in Counter(getattr(event, key) for event in bought).items()
            ]
            found |= {f"{key}_match_sum": sum(matches), f"{key}_match_max": max(matches, default=0)}
        for matrix, events in (("visits", theirs), ("purchases", bought)):
            found |= named(matrix, likeness(events, merchant, self.vectors[matrix]))
        return found

    def category_mix(self, merchant):
        counts = Counter(event.category for event in where(self.events, merchant=merchant))
        busiest = sorted(counts, key=lambda category: (-counts[category], category))[:8]
        return {str(category): counts[category] / sum(counts[one] for one in busiest) for category in busiest}


def tmall_events(log, cutoff):
    actions = ("click", "cart", "buy", "favorite")
    columns = ("user_id", "seller_id", "item_id", "cat_id", "brand_id", "day", "action_type")
    return [Event(*ids, (cutoff - day).days, actions[code]) for *ids, day, code in log.select(columns).rows()]


def shop_events(lines, cutoff):
    columns = ("customer", "store", "sku", "department", "maker", "day", "type", "quantity", "amount")
    return [
        Event(*ids, (cutoff - day).days, "return" if quantity < 0 else action, abs(quantity), abs(amount))
        for *ids, day, action, quantity, amount in lines.select(columns).rows()
    ]
