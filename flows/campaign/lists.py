"""One day's lists: those that are drawn, in the TOML's order, and those that stand from an earlier day."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from features.engine.workers import Workers
from features.schema import PAIR
from features.settings import Settings
from features.settings.campaigns import Campaign
from features.staging import read_contacts
from features.staging.matching import is_named
from flows.campaign.audiences import Audience, audience_of
from flows.campaign.control import with_groups
from flows.campaign.exclusions import Exclusions
from flows.campaign.listings import Listings
from flows.campaign.reasons import REASONS, list_reasons
from flows.campaign.selection import DECISION, LISTED, decide
from flows.campaign.where import CUSTOMERS, SUFFIX, matches, reads_carried
from flows.store.scorings import ListFacts, Scoring, decisions_table, list_scorings, list_table


@dataclass(frozen=True)
class CampaignList:
    facts: ListFacts
    rows: pl.DataFrame
    # For each pair that was scored when it was drawn. None before that, and for a list from format 1.
    decisions: pl.DataFrame | None
    # Whether it was drawn by an earlier scoring, or is yet to be.
    stands: bool = False

    @property
    def targets(self) -> pl.DataFrame:
        return self.rows.filter(group="target")

    def without(self, exclusions: Exclusions) -> "CampaignList":
        rows, decisions = self.rows, self.decisions
        for why, users in exclusions.users.items():
            is_named = pl.col("user_id").is_in(users.implode())
            rows = rows.filter(~is_named)
            if decisions is not None:
                decision = pl.when(is_named).then(pl.lit(why, DECISION)).otherwise("decision")
                decisions = decisions.with_columns(decision=decision)
        return CampaignList(self.facts, rows, decisions, self.stands)


def standing_lists(settings: Settings, user_type: pl.DataType) -> dict[str, CampaignList]:
    """Of the campaigns that are not drawn today, as the last scoring left them."""
    day, lists = settings.calendar_day, {}
    scorings = [one for one in reversed(list_scorings(settings.out)) if one.as_of <= (settings.as_of or date.max)]
    for name, campaign in settings.all_campaigns.items():
        if (
            campaign.next_draw(day) > day
            and (found := _last_list(name, scorings))
            and found.rows.dtypes[0] == user_type
        ):
            lists[name] = found
    return lists


def _last_list(name: str, scorings: Iterable[Scoring]) -> CampaignList | None:
    """`scorings` are newest first. A damaged copy is passed over."""
    for scoring in scorings:
        if name not in scoring.lists or not scoring.lists[name].as_of:
            break
        if scoring.is_intact(f"{list_table(name)}.parquet"):
            table = decisions_table(name)
            decisions = scoring.table(table) if scoring.is_intact(f"{table}.parquet") else None
            return CampaignList(scoring.lists[name], scoring.table(list_table(name)), decisions, stands=True)
    return None


@dataclass(frozen=True)
class Draw:
    """All that a day's lists are drawn from."""

    settings: Settings
    workers: Workers
    # From `score_table`, in the order of the pairs, with `segment` and `as_of`.
    scored: pl.DataFrame
    as_of: date
    exclusions: Exclusions
    listings: Listings
    # See `with_groups`.
    spellings: pl.Series

    def lists(self, standing: dict[str, CampaignList], *, draws_all: bool = False) -> dict[str, CampaignList]:
        """With `draws_all`, a campaign that rests today is drawn as on its next day."""
        campaigns, today = self.settings.all_campaigns, self.settings.calendar_day
        lists = {name: one.without(self.exclusions) for name, one in standing.items()}
        for name, campaign in campaigns.items():
            if name in standing:
                continue
            day = campaign.next_draw(today)
            rivals = [
                one.rows
                for other, one in lists.items()
                if one.facts.as_of == self.as_of and (one.stands or campaigns[other].next_draw(day) == day)
            ]
            lists[name] = drawn = self._list(name, campaign, campaign.day_of_list(self.as_of, day), rivals)
            if day > today and not draws_all:
                undrawn = ListFacts(audience=campaign.audience, control_share=campaign.control_share)
                lists[name] = CampaignList(undrawn, drawn.rows.clear(), None, stands=True)
        return {name: lists[name] for name in campaigns}

    @cached_property
    def customers(self) -> pl.DataFrame:
        """The table of customers.csv."""
        return self.scored.select(name for name in CUSTOMERS if name in self.scored.columns)

    def _list(self, name: str, campaign: Campaign, day: date, rivals: Iterable[pl.DataFrame]) -> CampaignList:
        settings, users, target = self.settings, self.scored["user_id"], self.settings.target
        taken = pl.concat([users.clear(), *(one["user_id"] for one in rivals)])
        barred = {
            why: users.is_in(ids.implode()) for why, ids in (self.exclusions.users | {"other_list": taken}).items()
        }
        if campaign.skip_listed_days:
            barred["listed_lately"] = is_named(users, self.listings.listed_lately(name, day, campaign.skip_listed_days))
        if campaign.where:
            theirs = [self.scored["facts"].struct[one].rename(header) for one, header in settings.attributes.items()]
            theirs += self._all_contacts if reads_carried(campaign.where, settings) else []
            barred["where"] = ~matches(name, campaign.where, self.customers, theirs, self.as_of)

        has_rhythm = settings.events is not None and target.cohort == "all"
        audience = audience_of(campaign.audience, self.scored.columns, target.horizon_days, has_rhythm=has_rhythm)
        decisions = decide(self.scored, campaign, audience, barred)
        listed = self.scored.with_columns(decisions["rank"]).filter(decisions["decision"] == LISTED)
        facts = ListFacts(
            audience=campaign.audience,
            control_share=campaign.control_share,
            as_of=self.as_of,
            day=day,
            drawn_on=settings.nightly.tonight,
        )
        return CampaignList(facts, self._rows(listed, campaign, audience), decisions)

    def _rows(self, listed: pl.DataFrame, campaign: Campaign, audience: Audience) -> pl.DataFrame:
        """Best first, with their groups, their reasons and the user's own columns."""
        events, listed = self.settings.events, listed.sort(-audience.priority.fill_null(0), *PAIR)
        keeps_case = events is not None and events.lowercase_users is False
        listed = with_groups(listed, campaign.control_share, self.spellings, keeps_case=keeps_case)
        history = ("as_of", "last_purchase", "purchase_days", "spend")
        rows = listed.hstack(list_reasons(listed, self.scored, audience, self.settings.own_meanings))
        rows = rows.select(*PAIR, "prob", "rank", "group", *REASONS, *history, *audience.shown)
        if not campaign.columns:
            return rows
        contacts = read_contacts(self.settings, self.workers, rows["user_id"])
        contacts = contacts.select(*dict.fromkeys(("user_id", *campaign.columns)))
        return rows.join(contacts, on="user_id", how="left", suffix=SUFFIX, maintain_order="left")

    @cached_property
    def _all_contacts(self) -> list[pl.Series]:
        contacts = read_contacts(self.settings, self.workers, self.scored["user_id"])
        return self.scored.select("user_id").join(contacts, "user_id", "left", maintain_order="left").get_columns()[1:]
