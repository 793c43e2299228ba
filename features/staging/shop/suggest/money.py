"""What was paid for goods, in a file of no known layout. Where columns add up to each other, that decides."""

import re
from itertools import combinations

import polars as pl

from features.reading import header_key
from features.staging.shop.suggest.draft import Draft
from features.staging.shop.suggest.sample import USUAL, Sample

LINE_MONEY = ("amount", "unit_price")
_CURRENCY = (
    r"(?i)^(usd|eur|gbp|jpy|cny|cad|aud|chf|inr|brl|mxn|sek|nok|dkk|pln|czk|nzd|sgd|hkd|krw|zar|aed|idr|pkr|ngn)$"
)
_CONVERTED = re.compile(
    r"(?<![a-z])(usd|eur|gbp|inr|brl|cad|aud|converted|base.?currency)(?![a-z])|\(base\)", re.IGNORECASE
)
_ROUNDING = 0.03
_ABOUT_MONEY = re.compile(r"amount|total|price|value|revenue|sales|paid|cost|sum", re.IGNORECASE)
_RATE = re.compile(r"%|percent|pct|rate", re.IGNORECASE)


def guess_money(sample: Sample, draft: Draft) -> None:
    _Money(sample, draft).guess()


def charges_within(total: pl.Series, goods: pl.Series, charges: dict[str, pl.Series]) -> list[str] | None:
    """The fewest charges that most often bridge the gap from goods to total. None if none do so for half the rows."""
    rows = total.is_not_null() & goods.is_not_null()
    gap = (total - goods).filter(rows)
    sums = {header: cells.filter(rows).fill_null(0) for header, cells in charges.items() if cells.sum()}
    choices = [list(choice) for size in range(len(sums) + 1) for choice in combinations(list(sums)[:6], size)]
    hits = [_agree(gap, sum(sums[header] for header in choice)).sum() for choice in choices]
    return choices[hits.index(max(hits))] if 2 * max(hits) > len(gap) else None


def _agree(one: pl.Series, other: pl.Series | float) -> pl.Series:
    return ((one - other).abs() <= _ROUNDING).fill_null(False)


class _Money:
    def __init__(self, sample: Sample, draft: Draft) -> None:
        self.sample, self.draft = sample, draft
        self.has_orders = "order" in draft.values
        self.orders = sample.groups(*map(draft.header, ("order",) if self.has_orders else ("user", "time")))
        if self.has_orders:
            # Rows without a number stand alone.
            alone = pl.int_range(len(sample.rows), dtype=pl.UInt64, eager=True)
            self.orders = self.orders.zip_with(sample.rows[draft.values["order"]].is_not_null(), alone)
        self.totals = self._numeric("line_total", "amount", "total")
        self.prices = self._numeric("unit_price", "price")
        if self.prices and not self.totals:
            self.totals = self._numeric("subtotal")
        self.discount = next(iter(self._numeric("discount")), None)
        self.charges = [header for header in self._numeric("charges") if not self._is_rate(header)]

    def guess(self) -> None:
        sample, draft = self.sample, self.draft
        currency = sample.usual("currency") or [h for h in sample.rows.columns if sample.share(h, _CURRENCY) == 1]
        converted = list(filter(self._is_converted_total, sample.rows.columns))
        if currency and converted:
            self._place_total(converted[0], [])
            return
        self._find_quantity()
        if self.totals:
            self._from_totals()
        else:
            self._from_goods()
        if money := draft.header("order_total") or draft.header("amount") or draft.header("unit_price"):
            draft.put_first("currency", currency)
            # All may be 0 today.
            for refund in list(filter(sample.is_numeric, sample.usual("refund")))[:1]:
                if "net" not in money.lower() and sample.numbers(refund).max() != 1:
                    draft.put("order_refund" if self._is_of_order(refund, money) else "refund", refund)
        elif not draft.notes["money"]:
            candidates = [
                h
                for h in sample.rows.columns
                if _ABOUT_MONEY.search(h) and sample.is_numeric(h) and h not in draft.values.values()
            ]
            if candidates:
                draft.note("money", "None of these is clearly what was paid, in whole units: {}", candidates)

    def _from_totals(self) -> None:
        sample, draft = self.sample, self.draft
        goods, discount = self._goods(), self.discount
        charges = {header: self._by_order(header) for header in self.charges}
        if goods is not None:
            # A total that is after the discount beats one that is before it.
            for reference in (*self._discounted(goods), goods):
                for total in self.totals:
                    if (included := charges_within(self._by_order(total), reference, charges)) is not None:
                        self._place_total(total, included)
                        if discount and reference is goods and not self._is_less(total, included, goods):
                            draft.note(
                                "money", "CHECK: {} seems to be before {}, which is not taken off.", total, discount
                            )
                        return
            paid = self._by_order(self.totals[0])
            is_a_bit_more = (paid >= goods).all() and paid.sum() <= 1.5 * float(goods.sum())
            may_hold_charges = self.totals[0] in sample.usual("total") or self._is_of_order(self.totals[0])
            if is_a_bit_more and may_hold_charges and ("quantity" in draft.values or not self.prices):
                draft.note("money", "{} is never less, so it seems to hold postage or tax.", self.totals[0])
                self._from_goods()
                return
        total = self.totals[0]
        self._place_total(total, self.charges if total in sample.usual("total") else [])
        if discount:
            draft.note("money", "CHECK: {} is taken to be after {}.", total, discount)
        if others := self.totals[1:]:
            draft.note("money", "CHECK: the money might also be in {}.", others)

    def _from_goods(self) -> None:
        draft, discount = self.draft, self.discount
        if not (headers := self.prices or self._numeric("subtotal")):
            return
        if discount and self._is_rate(discount):
            draft.note(
                "money", "{} is before {}, which is no sum of money. Export each line's total.", headers[0], discount
            )
            return
        if self.prices:
            draft.put(self._price_key(), headers[0])
        else:
            self._place_total(headers[0], [])
        if discount and draft.values.keys() & {"order_total", *LINE_MONEY}:
            draft.put("order_discount" if self._is_of_order(discount, headers[0]) else "discount", discount)
            draft.note(
                "money", "CHECK: {} is taken to be before {}, and that to be a sum of money.", headers[0], discount
            )

    def _place_total(self, total: str, charges: list[str]) -> None:
        draft = self.draft
        if not self._is_of_order(total):
            if not self.has_orders and self._repeats(total) and "item" in draft.values and not self._is_lines(total):
                draft.note(
                    "money", "{} seems to be repeated on each line of an order. Map order and order_total.", total
                )
                return
            draft.put("amount", total)
        else:
            draft.put("order_total", total)
            if total not in self.sample.usual("order_total"):
                draft.note("money", "{} is the same on each line of an order, so it counts once.", total)
            if self.prices:
                draft.put(self._price_key(), self.prices[0])
        # An order's postage cannot be taken off each line, nor one line's tax off the order.
        alike = [header for header in charges if self._is_of_order(header, total) == ("order_total" in draft.values)]
        draft.put("charges", alike)
        if others := [header for header in charges if header not in alike]:
            draft.note("money", "CHECK: {} may hold {}, which is not taken off.", total, others)

    def _find_quantity(self) -> None:
        """In some hands "Amount" means how many."""
        sample = self.sample
        if "quantity" not in self.draft.values and (amounts := sample.filled(["amount"])):
            is_count = sample.share(amounts[0], r"^-?\d{1,3}$") == 1 and sample.share(amounts[0], "^[123]$") > 0.6
            has_price = any("price" in header.lower() for header in sample.rows.columns)
            if is_count and has_price and amounts[0] in self.totals:
                self.draft.put("quantity", amounts[0])
                self.totals.remove(amounts[0])

    def _price_key(self) -> str:
        """Whether the price is a unit's, or already its line's."""
        sample, price = self.sample, self.prices[0]
        if not (quantity := self.draft.header("quantity")) or price in sample.usual("unit_price"):
            return "unit_price"
        prices, units = sample.numbers(price), sample.numbers(quantity)
        as_line = as_unit = 0
        for total in self.totals:
            paid = self._by_order(total)
            as_line += int(_agree(paid, self._sum(prices)).sum())
            as_unit += int(_agree(paid, self._sum(prices * units)).sum())
        if as_line == as_unit and (item := self.draft.header("item") or self.draft.header("category")):
            # A product's unit price varies less than its lines' totals.
            as_unit = -pl.DataFrame({"item": sample.rows[item], "price": prices}).n_unique()
            as_line = -pl.DataFrame({"item": sample.rows[item], "price": (prices / units).round(2)}).n_unique()
        # Prices seldom divide into whole cents by chance.
        several = (prices * 100).round().filter(units > 2) % units.filter(units > 2)
        if as_line == as_unit and several.count() >= 20:
            return "amount" if (several == 0).all() and prices.filter(units > 2).n_unique() >= 10 else "unit_price"
        if as_line == as_unit and (units > 1).any() and not self.totals:
            self.draft.note("money", "CHECK: {} is taken to be a unit's. If it is the line's, map it as amount.", price)
        return "amount" if as_line > as_unit else "unit_price"

    def _goods(self) -> pl.Series | None:
        """Each order's goods before discounts, as far as the file tells."""
        if not self.prices:
            return next(map(self._by_order, self._numeric("subtotal")), None)
        return self._sum(self._lines())

    def _lines(self) -> pl.Series:
        prices, quantity = self.sample.numbers(self.prices[0]), self.draft.header("quantity")
        return prices * self.sample.numbers(quantity) if quantity and self._price_key() == "unit_price" else prices

    def _discounted(self, goods: pl.Series) -> list[pl.Series]:
        """The goods of the orders with a discount, after it: as money, as a fraction and as a percentage."""
        if not self.discount:
            return []
        off, rate = self._by_order(self.discount), self.sample.numbers(self.discount).fill_null(0)
        rated = [self._sum(self._lines() * (1 - rate / whole)) for whole in (1, 100)] if self.prices else []
        return [pl.select(pl.when(off > 0).then(after)).to_series() for after in (goods - off, *rated)]

    def _is_less(self, total: str, charges: list[str], goods: pl.Series) -> bool:
        return bool(
            (self._by_order(total) - sum(self._by_order(header) for header in charges) < goods - _ROUNDING).any()
        )

    def _by_order(self, header: str) -> pl.Series:
        return self._sum(self.sample.numbers(header), once=self._is_of_order(header))

    def _sum(self, numbers: pl.Series, *, once: bool = False) -> pl.Series:
        cells = pl.DataFrame({"order": self.orders, "number": numbers}).group_by("order", maintain_order=True)
        return cells.agg(pl.col("number").max() if once else pl.col("number").sum())["number"]

    def _is_of_order(self, header: str, beside: str | None = None) -> bool:
        """Whether it is the whole order's. If no order shows, its name tells, or that of the money `beside` it."""
        if not self.has_orders or header in self.sample.usual("line_total") or self._is_lines(header):
            return False
        repeats = self._repeats(header)
        return repeats if repeats is not None else self._is_named_for_order(header, beside)

    def _is_named_for_order(self, header: str, beside: str | None) -> bool:
        return header in self.sample.usual("order_total") or (beside or header) == self.draft.header("order_total")

    def _is_lines(self, header: str) -> bool:
        """Whether the product alone decides it, or it is price times quantity even in orders of several lines."""
        if (item := self.draft.header("item")) and header in self.totals:
            priced = pl.DataFrame({"item": self.sample.rows[item], "money": self.sample.rows[header]}).drop_nulls()
            if priced.n_unique() == priced["item"].n_unique() <= len(priced) / 5:
                return True
        if not self.prices or not (quantity := self.draft.header("quantity")):
            return False
        numbers = self.sample.numbers
        is_product = _agree(numbers(header), numbers(self.prices[0]) * numbers(quantity))
        return self.orders.is_duplicated().any() and is_product.filter(self.orders.is_duplicated()).all()

    def _repeats(self, header: str) -> bool | None:
        """Whether each order of several lines has one value. None if there is no such order."""
        # Returns and rows that were exported twice show nothing.
        is_line = ~self.sample.is_negative(header) & self.sample.groups(*self.sample.rows.columns).is_first_distinct()
        cells = pl.DataFrame({"order": self.orders, "number": self.sample.numbers(header)}).filter(is_line)
        number = pl.col("number")
        orders = cells.group_by("order").agg(values=number.drop_nulls().n_unique(), lines=pl.len(), most=number.max())
        values = orders.filter(pl.col("lines") > 1, pl.col("most") > 0)["values"]
        return (values == 1).sum() >= 0.95 * len(values) if len(values) > (0 if self.has_orders else 4) else None

    def _numeric(self, *kinds: str) -> list[str]:
        return [h for h in self.sample.usual(*kinds) if self.sample.is_numeric(h) and self.sample.numbers(h).sum()]

    def _is_rate(self, header: str) -> bool:
        """A fraction or a percentage, and no sum of money."""
        numbers = self.sample.numbers(header)
        if _RATE.search(header) or self.sample.share(header, "%") or (numbers <= 1).all():
            return True
        is_bare = re.fullmatch("(?i)discount|rabatt|remise|descuento|desconto|sconto|tax|vat|gst|mwst|tva|iva", header)
        is_round = (numbers <= 100).all() and (numbers % 1 == 0).all() and numbers.n_unique() <= 8
        return bool(is_bare and is_round and numbers.count() > 20)

    def _is_converted_total(self, header: str) -> bool:
        rest, count = _CONVERTED.subn("", header)
        names = map(header_key, USUAL["line_total"] + USUAL["amount"] + USUAL["total"])
        return count > 0 and header_key(rest) in names and self.sample.is_numeric(header)
