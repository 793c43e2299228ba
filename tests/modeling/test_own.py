"""A user's own columns, features and models. Each route finds a planted signal."""

import inspect
import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import features
from features import InputError
from features.table.own_columns import as_numbers
from flows import modeling
from flows.modeling.model import Model

FIRST, DAYS, CUSTOMERS = date(2024, 1, 1), 200, 1_500
EVENTS = {"user": "who", "time": "day", "amount": "amount", "item": "item"}
SHARE = {"subject": "user", "sql": "avg((item = 'gift')::int) -- of lines", "meaning": "share of gifts"}


def planted_orders(seed=0):
    """Gift buyers, who come by the app, buy six times as often. Few orders a customer say little of that."""
    random = np.random.default_rng(seed)
    is_keen = np.arange(CUSTOMERS) % 3 == 0
    who, day = np.nonzero(random.random((CUSTOMERS, DAYS)) < np.where(is_keen, 0.012, 0.002)[:, None])
    return pl.DataFrame(
        {"who": who, "day": np.datetime64(FIRST) + day, "amount": random.gamma(4, 5, len(who)).round(2)}
    ).with_columns(
        item=pl.Series(np.where(is_keen[who], "gift", "plain")),
        Source=pl.Series(np.where(is_keen[who], "app", "web")),
    )


@pytest.fixture
def build(tmp_path):
    def build(orders=None, events=None, users=None, **arguments):
        (planted_orders() if orders is None else orders).write_csv(tmp_path / "orders.csv")
        if users is not None:
            users.write_csv(tmp_path / "users.csv")
            arguments["users"] = {"path": tmp_path / "users.csv", "user": "who", "attributes": users.columns[1:]}
        mapping = {"path": tmp_path / "orders.csv"} | EVENTS | (events or {})
        return features.build(events=mapping, target={"horizon_days": 40}, out=tmp_path / "out", **arguments)

    return build


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    planted_orders().write_csv(folder / "orders.csv")
    events = {"path": folder / "orders.csv"} | EVENTS | {"item": None}
    table = features.build(events=events, target={"horizon_days": 40}, out=folder / "out")
    return table, modeling.train(table)


IS_KEEN = pl.col("user_id").cast(int) % 3 == 0


@pytest.mark.parametrize(
    "column", [IS_KEEN, 1 / IS_KEEN.cast(float).replace(0, None), pl.when(IS_KEEN).then(pl.lit("x"))]
)
def test_a_column_added_in_a_notebook_is_found_stored_and_missed(plain, column, tmp_path):
    table, before = plain
    after = modeling.train(mine := table.with_columns(mine=column))
    assert modeling.compare(before, after).low > 0.03 and next(iter(after.model.leading)) == "mine"
    after.model.save(tmp_path)
    assert_frame_equal(modeling.score(Model.load(tmp_path), mine), modeling.score(after, mine))
    with pytest.raises(InputError, match="lacks: mine"):
        modeling.score(after, table)
    if mine.schema["mine"] != pl.String:
        with pytest.raises(InputError, match="'mine' as a number"):
            modeling.score(after, table.with_columns(mine=pl.lit("abc")).lazy())


def test_features_and_exclude_choose(plain):
    table, before = plain
    table = table.with_columns(
        label_copy=pl.col("label"), kind=IS_KEEN.cast(pl.String), endless=float("inf") * pl.col("label")
    )
    assert modeling.train(table, exclude=["kind", "endless"]).chosen.held_out.auc > 0.99
    assert modeling.compare(before, modeling.train(table, exclude=["label_copy", "kind", "endless"])).difference == 0
    assert modeling.train(table, features=["kind"]).model.ranker.features == ("kind",)
    with pytest.raises(InputError, match="features= names 'kin'"):
        modeling.train(table, features=["kin"])


def test_a_column_that_is_no_feature_is_told_of(plain):
    table = plain[0].with_columns(when=pl.col("cutoff"), same=1, twin="user_recency_days")
    with pytest.warns(UserWarning) as told:
        modeling.train(table, exclude=["user_buys"])
    assert [str(one.message).split(": ")[1][:14] for one in told] == ["a Date is neit", *["on the labelle"] * 2]
    with pytest.raises(InputError, match="'pair_orders' has a name that we keep"):
        modeling.train(plain[0].with_columns(pair_orders=IS_KEEN))
    with pytest.warns(UserWarning, match="classic recipe"):
        modeling.train(plain[0].with_columns(mine=IS_KEEN), sampler="under", classic={"xgboost": {"n_estimators": 2}})


@pytest.mark.parametrize("route", ["events", "users", "features"])
def test_the_toml_finds_it_too(build, plain, route):
    users = pl.DataFrame({"who": range(CUSTOMERS)}).with_columns(
        Score=(pl.col("who") % 3 == 0) * 50 + pl.col("who") % 7
    )
    own = SHARE | {"sql": "avg((Source = 'app')::int)"}
    arguments = {
        "events": {"events": {"item": None, "attributes": ["Source"]}},
        "users": {"events": {"item": None}, "users": users},
        "features": {"events": {"item": None, "attributes": ["Source"]}, "features": {"app": own}},
    }
    table = build(**arguments[route]).drop(["event_source"] * (route == "features"))
    assert modeling.compare(plain[1], modeling.train(table)).low > 0.03


def test_own_features_by_hand_and_blind_to_later_events(build):
    rows = [
        ("a", 0, 10.0, "gift", "web"),
        ("a", 5, -4.0, "gift", "app"),
        ("a", 9, 3.0, "pen", None),
        ("b", 9, 7.0, "pen", None),
    ]
    few = pl.DataFrame(rows, ["who", "day", "amount", "item", "Source"], orient="row")
    few = few.with_columns(day=FIRST + timedelta(150) + pl.duration(days="day"))
    as_of, crowd = FIRST + timedelta(159), planted_orders().cast({"who": pl.String})
    own = {
        "gifts": SHARE,
        "net": {"subject": "pair", "sql": "sum(amount) filter (days_ago < 30)", "meaning": "m"},
        "sources": {"subject": "user", "sql": "string_agg(source, '>' order by day, source)", "meaning": "m"},
        "fans": {"subject": "item", "sql": "count(distinct user_key)", "meaning": "m"},
    }
    later = few.with_columns(day=as_of + timedelta(1), Source=pl.lit("till"), who=pl.Series(list("abcd")))
    tables = [
        build(pl.concat(parts), {"attributes": ["Source"]}, features=own, as_of=as_of).select(
            "user_id", "cutoff", "event_source", *own
        )
        for parts in ([crowd.filter(pl.col("day") <= as_of), few], [later, few, crowd.reverse()])
    ]
    assert_frame_equal(*tables)
    assert tables[0].filter(pl.col("user_id").is_in(["a", "b"])).drop("cutoff").rows() == [
        ("a", "app", pytest.approx(2 / 3), 9, "web>app", 2),
        ("b", None, 0, 7, None, 2),
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"sql": "sum(amont)"}, 'Referenced column "amont"'),
        ({"sql": "sum(amount"}, "Parser Error"),
        ({"sql": "amount"}, "no aggregate"),
        ({"sql": "max(label)"}, 'Referenced column "label"'),
        ({"sql": "count(*) + (select count(*) from events)"}, "a subquery"),
        ({"sql": "1) from events union select (count(*)"}, "Parser Error"),
        ({"sql": "sum(count(*)) over ()"}, "a window"),
        ({"sql": "max(current_date - day)"}, "use `cutoff`"),
        ({"sql": "avg(random())"}, "random"),
        ({"sql": "last(item)"}, "order by"),
        ({"sql": "count(events.day)"}, "Referenced table"),
        ({"sql": "count(*) filter (action = 'purchase')"}, "Use click, cart, buy"),
        ({"sql": "max(day)"}, "gives a DATE"),
        ({"subject": "merchant"}, "which the log lacks"),
    ],
)
def test_a_mistake_is_named_before_anything_is_staged(build, tmp_path, change, words):
    with pytest.raises(InputError, match=rf"\[features.mine\].*{words}"):
        build(features={"mine": SHARE | change})
    assert not (tmp_path / "out").exists()


def test_a_cast_that_fails_on_a_real_value_names_the_feature(build):
    with pytest.raises(InputError, match=r"\[features.mine\] fails on this log") as error:
        build(features={"mine": SHARE | {"sql": "sum(item::int)"}})
    assert "Conversion Error" in str(error.value) and not {"'gift'", "'plain'"} & set(str(error.value).split())
    with pytest.raises(InputError, match=r"\[features.order\].*Rename it"):
        build(features={"order": SHARE})


@pytest.mark.parametrize(("blanks", "share"), [(["who", "day"], 1), (["state"], 1), ([], 0.5)])
def test_only_a_line_that_continues_its_order_takes_that_orders_attribute(build, blanks, share):
    firsts = planted_orders().with_row_index("number").with_columns(state=pl.lit("paid"))
    seconds = firsts.with_columns(pl.when(False).then(pl.col("Source", *blanks)), item=pl.lit("pen"))
    events = {"order": "number", "status": "state", "attributes": ["Source"]}
    own = {"told": SHARE | {"sql": "count(Source) / count(*)"}}
    assert set(
        build(pl.concat([firsts, seconds]).sort("number", maintain_order=True), events, features=own)["told"]
    ) == {share}


@pytest.mark.parametrize(
    ("name", "total"),
    [
        ("Total Orders", pl.len()),
        ("Orders Ever", pl.len() + (pl.first("who") % 2) * (pl.first("who") % 11)),
        ("Total Spent", pl.format("${}", (1.2 * pl.sum("amount")).round(2))),
        ("Last Order", pl.max("day")),
        ("Last Seen", pl.max("day").dt.strftime("%-m/%-d/%Y 10:00")),
        ("Orders", pl.when(pl.first("who") % 5 == 0).then(pl.lit("n/a")).otherwise(pl.format("{} orders", pl.len()))),
    ],
)
def test_a_total_of_the_whole_log_is_refused_by_name(build, name, total):
    with pytest.raises(InputError, match=f"attribute '{name}' follows"):
        build(users=planted_orders().group_by("who").agg(pl.min("day").alias("First Order"), total.alias(name)))


def test_text_as_numbers():
    text = pl.Series(["12", "$1,234.50", "1.234,5 €", "0,5", "1970-01-03 10:00", "15%", "n/a", "inf", None])
    assert as_numbers(text).to_list() == [12, 1234.5, 1234.5, 0.5, 2, 15, None, None, None]


def test_an_own_estimator_is_judged_on_the_same_rows_and_not_saved(plain, tmp_path):
    table, ours = plain
    table, estimator = table.with_columns(mine=IS_KEEN), LogisticRegression(C=0.01)
    theirs = modeling.train(table, estimator=estimator, recipe="full", sampler=["none", "smote"])
    assert theirs.metrics.columns == ours.metrics.columns and not hasattr(estimator, "coef_")
    assert theirs.trials[1].facts.classes_after[0] == theirs.trials[1].facts.classes_after[1]
    comparison = modeling.compare(ours, theirs)
    assert comparison.shared == 1 and comparison.verdict == "B is better"
    assert modeling.score(theirs, table)["prob"].is_between(0, 1).all()
    assert modeling.train(table, estimator=DummyClassifier()).chosen.held_out.auc == 0.5
    first, second = (modeling.train(table, estimator=RandomForestClassifier(5)).predictions for _ in range(2))
    assert_frame_equal(first, second)
    with pytest.raises(InputError, match="no pickles"):
        theirs.model.save(tmp_path)
    with pytest.raises(InputError, match="an instance"):
        modeling.train(table, estimator=LogisticRegression)


def test_the_recipes_parameters(plain):
    classic = {"components": 2, "xgboost": {"max_depth": 1, "n_estimators": 7}}
    model = (training := modeling.train(plain[0], sampler="none", classic=classic)).model
    assert (model.ranker.trees.num_features(), model.ranker.trees.num_boosted_rounds()) == (2, 7)
    loadings = np.array(list(training.chosen.facts.loadings.values()))
    assert loadings.T @ loadings == pytest.approx(np.eye(2), abs=1e-9)
    trees = modeling.train(plain[0], full={"xgboost": {"learning_rate": 0.5, "n_estimators": 3}}).model.ranker.trees
    assert json.loads(trees.save_config())["learner"]["gradient_booster"]["tree_train_param"]["eta"] == "0.5"
    for wrong, words in (
        ({"max_dept": 3}, "max_dept"),
        ({"max_depth": -3}, "max_depth"),
        ({"tree_method": "exact"}, "XGBoost refuses"),
        ({"disable_default_eval_metric": 1}, "XGBoost refuses"),
        ({"objective": "x"}, "leave it"),
    ):
        with pytest.raises(InputError, match=words):
            modeling.train(plain[0], full={"xgboost": wrong})


def test_errors_in_python_speak_of_arguments_and_signatures_are_spelt_out(plain, build):
    for call, words in (
        (lambda: modeling.train(plain[0], folds=3), "folds= splits by user.*use as_of= to"),
        (lambda: modeling.train(plain[0], seed=-1), "seed=-1"),
        (lambda: build(as_of="2020-01-01"), 'as_of="2020-01-01" is before'),
    ):
        with pytest.raises(InputError, match=words):
            call()
    for function in (features.build, *(getattr(modeling, name) for name in modeling.__all__)):
        assert not inspect.getfullargspec(function).varkw
