"""A shop's forecasts beyond the ranking: their level, how often, how much and when, and their baselines."""
