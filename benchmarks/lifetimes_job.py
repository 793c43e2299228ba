"""L, the yardstick of a shop's job: `python lifetimes_job.py ORDERS.csv FORECASTS.csv`, as lifetimes does it."""

import sys

import pandas as pd
from lifetimes import BetaGeoFitter, GammaGammaFitter
from lifetimes.utils import summary_data_from_transaction_data

PENALTY, HORIZON_DAYS = 0.001, 90

lines = pd.read_csv(sys.argv[1], usecols=["email", "ordered_at", "quantity", "unit_price"])
lines["amount"] = lines["quantity"] * lines["unit_price"]
customers = summary_data_from_transaction_data(lines[lines["amount"] > 0], "email", "ordered_at", "amount")
history, spend = [customers[name] for name in ("frequency", "recency", "T")], customers["monetary_value"]
is_repeater = history[0] > 0

orders = BetaGeoFitter(PENALTY).fit(*history)
baskets = GammaGammaFitter(PENALTY).fit(history[0][is_repeater], spend[is_repeater])
customers["alive"] = orders.conditional_probability_alive(*history)
customers["expected_orders"] = orders.predict(HORIZON_DAYS, *history)
customers["expected_basket"] = baskets.conditional_expected_average_profit(history[0], spend)
customers[["alive", "expected_orders", "expected_basket"]].to_csv(sys.argv[2])
