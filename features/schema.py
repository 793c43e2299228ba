"""The codes and keys that every table shares."""

CLICK, CART, BUY, FAVORITE, RETURN = range(5)
ACTIONS = {"click": CLICK, "cart": CART, "buy": BUY, "favorite": FAVORITE}
PAIR = ("user_id", "merchant_id")
KEYS = (*PAIR, "cutoff")
# What a feature table may hold beside its features.
TABLE_COLUMNS = (
    *KEYS,
    *("label", "label_until", "label_orders", "label_spend", "label_days", "label_last_days"),
    *("position", "is_scored", "is_outlier", "has_blank_profile", "item_id", "category_id", "brand_id"),
)
# The merchant of a log that names none.
ONE_SHOP = "shop"


def bucket_of(user: str, buckets: int) -> str:
    """The SQL for the bucket that holds all the events of the user in column `user`."""
    return f"hash({user}) % {buckets}"
