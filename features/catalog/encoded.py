"""The target encodings. They are declared here with all other features, but fitted per fold, with the model."""

from features.catalog.declaration import MERCHANT, Feature, P, Summary

# JSON such as {"id": ["602", "737"], "share": [0.75, 0.25]}: what a merchant mostly sells.
CATEGORY_MIX = Summary(MERCHANT, "category_mix", carried="merchant_assortment").feature(
    "category_mix",
    "target encoding",
    "to_json({id: list(category::varchar order by rank), share: list(share order by rank)})",
    "its leading categories and their shares",
    "category",
    is_intermediate=True,
    type="varchar",
)

# By the column that each one encodes.
ENCODED = {
    column: Feature(f"{name}_label_rate", "target encoding", "", f"{P} of past buyers {whose} bought again")
    for column, name, whose in (
        ("merchant_id", "merchant", "at this merchant"),
        ("category_id", "category", "of this category"),
        ("brand_id", "brand", "of this brand"),
        ("item_id", "item", "of this item"),
        (CATEGORY_MIX.name, "lookalike", "at merchants that sell such goods"),
    )
}
