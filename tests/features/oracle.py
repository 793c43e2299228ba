"""The features of one pair, computed the slow and obvious way. It shares no logic with sql/ or the catalog."""

from statistics import fmean, pstdev

import polars as pl

from tests.logs import BUY, CART, CLICK, FAVORITE, SALE_DAY

ACTIONS = {"clicks": CLICK, "carts": CART, "buys": BUY, "favorites": FAVORITE}
WEIGHTS = {CLICK: 0.1, CART: 0.2, BUY: 0.3, FAVORITE: 0.4}


def classic(log, profiles, user, merchant):
    log = log.filter(pl.col("day") <= SALE_DAY)
    pair, profile = log.filter(user_id=user, seller_id=merchant), profiles.row(user, named=True)
    features = {name: len(pair.filter(action_type=action)) for name, action in ACTIONS.items()}
    features["gender"] = 2 if profile["gender"] is None else profile["gender"]
    features["age_range"] = profile["age_range"] or 0
    for quality, events in (("vitality", log.filter(user_id=user)), ("popularity", log.filter(seller_id=merchant))):
        weighted = sum(WEIGHTS[action] for action in events["action_type"])
        features[f"category_{quality}"] = weighted / len(set(events["cat_id"]))
        features[f"brand_{quality}"] = weighted / len(set(events["brand_id"]))
    return features


def full(log, profiles, user, merchant):
    """The contest winners' top 20, in their order, and one or two from every other family."""
    log = log.filter(pl.col("day") <= SALE_DAY).with_columns(ago=(SALE_DAY - pl.col("day")).dt.total_days())
    log = log.join(profiles.with_columns(pl.col("age_range").fill_null(0), pl.col("gender").fill_null(2)), on="user_id")
    theirs, buys = log.filter(user_id=user), log.filter(action_type=BUY)
    pair, clicks = theirs.filter(seller_id=merchant), theirs.filter(action_type=CLICK)
    sold, bought = buys.filter(seller_id=merchant), pair.filter(action_type=BUY)
    last = bought.filter(ago=0).group_by("item_id", "cat_id", "brand_id").len()
    item, category, brand, _ = last.sort("len", "item_id", descending=[True, False]).row(0)

    def per(events, key, of):
        return events.group_by(key).agg(pl.col(of).n_unique())[of].to_list()

    def buy_days(purchases):
        return per(purchases, "user_id", "day")

    def repeat_day_ratio(days):
        return sum(day - 1 for day in days) / sum(days)

    def by_month(events, count):
        return [count(events.filter(pl.col("ago") // 30 == month)) for month in range(6)]

    same_gender, same_age = (buy_days(sold.filter(pl.col(key) == pair[key][0])) for key in ("gender", "age_range"))
    of_category = buy_days(sold.filter(cat_id=category))
    of_brand = buy_days(sold.filter(brand_id=brand)) if brand is not None else None
    visits, *earlier = by_month(pair, lambda events: events["day"].n_unique())
    brand_match = sum(
        sold.filter(brand_id=one)["user_id"].n_unique() / sold["user_id"].n_unique()
        for one in theirs.filter(action_type=BUY)["brand_id"].drop_nulls()
    )
    days = sorted(set(bought["ago"]))
    return {
        "merchant_gender_buy_days_per_buyer_std": pstdev(same_gender),
        "pair_items_clicked": pair.filter(action_type=CLICK)["item_id"].n_unique(),
        "merchant_brand_buy_days_per_buyer_std": of_brand and pstdev(of_brand),
        "merchant_brand_repeat_day_ratio": of_brand and repeat_day_ratio(of_brand),
        "pair_days_rise": (visits - fmean(earlier)) / fmean(earlier) if any(earlier) else None,
        "merchant_brand_buy_days_per_buyer_mean": of_brand and fmean(of_brand),
        "pair_buys": len(bought),
        "pair_categories_clicked": pair.filter(action_type=CLICK)["cat_id"].n_unique(),
        "merchant_gender_buy_days_per_buyer_mean": fmean(same_gender),
        "merchant_category_buy_days_per_buyer_mean": fmean(of_category),
        "merchant_age_repeat_day_ratio": repeat_day_ratio(same_age),
        "merchant_category_buy_days_per_buyer_std": pstdev(of_category),
        "user_merchants_clicked_monthly_std": pstdev(by_month(clicks, lambda events: events["seller_id"].n_unique())),
        "pair_brand_match_sum": brand_match,
        "pair_items_bought": bought["item_id"].n_unique(),
        "merchant_category_repeat_day_ratio": repeat_day_ratio(of_category),
        "category_buy_days_per_buyer_mean": fmean(buy_days(buys.filter(cat_id=category))),
        "user_items_clicked_per_merchant_mean": fmean(per(clicks, "seller_id", "item_id")),
        "user_click_days_per_merchant_std": pstdev(per(clicks, "seller_id", "day")),
        "user_merchants_bought_share": theirs.filter(action_type=BUY)["seller_id"].n_unique()
        / theirs["seller_id"].n_unique(),
        "user_days": theirs["day"].n_unique(),
        "user_clicks_7d": len(clicks.filter(pl.col("ago") < 7)),
        "user_category_events": len(theirs.filter(cat_id=category)),
        "pair_items_30d": pair.filter(pl.col("ago") < 30)["item_id"].n_unique(),
        "pair_gap_last": days[1] - days[0] if len(days) > 1 else None,
        "item_buyers": buys.filter(item_id=item)["user_id"].n_unique(),
        "merchant_items": log.filter(seller_id=merchant)["item_id"].n_unique(),
        "merchant_visitors": log.filter(seller_id=merchant)["user_id"].n_unique(),
        "merchant_buys_7d": len(sold.filter(pl.col("ago") < 7)),
        "merchant_buys_monthly_max": max(by_month(sold, len)),
        "merchant_repeaters": sum(days > 1 for days in buy_days(sold)),
        "merchant_category_sales_of_category": len(sold.filter(cat_id=category)) / len(buys.filter(cat_id=category)),
    }
