"""Nobody who refused is on a list."""

import gzip

import polars as pl
import pytest
import xlsxwriter

from features.errors import InputError
from flows.campaign.exclusions import find_exclusions
from tests.staging.conftest import Desk

ADDRESSES = ["ann@x.org", "bob@x.org", "o'neil@x.org", "stays@x.org"]
NUMBERS = ["12054.0", "007", "+44 7700 900123", "3"]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def excluded(desk):
    def excluded(ids, content=None, events=None, **flags):
        path = desk.folder.parent / "stop"
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        campaign = {"do_not_contact": path} if path.exists() else {}
        settings = desk.settings({"user": "Customer", "time": "when"} | (events or {}), campaign=campaign, **flags)
        found = find_exclusions(settings, pl.Series("user_id", ids), desk.workers)
        return pl.concat(found.users.values()).to_list()

    return excluded


PLAIN = "ann@x.org\nbob@x.org\no'neil@x.org\n"
ADDRESS_FILES = {
    "no header": PLAIN,
    "an unknown header": "Unsubscribed\n" + PLAIN.upper(),
    "padding": "Customer\nann@x.org\u00a0\n\ufeffbob@x.org\n \u200bo'neil@x.org\t\n",
    "windows": PLAIN.replace("\n", "\u00a0\r\n").encode("cp1252"),
    "utf-16": PLAIN.encode("utf-16"),
    "gzip": gzip.compress(PLAIN.encode()),
    "a mail tool's own id": "user_id,Customer\n1,ann@x.org\n2,bob@x.org\n3,o'neil@x.org\n",
    "a mail tool's own names": "user_id,Email Address\n1,ann@x.org\n2,bob@x.org\n3,o'neil@x.org\n",
    "another header": "Email Address;Name\nann@x.org;Ann\nbob@x.org;Bob\no'neil@x.org;\n",
    "above the header": "ann@x.org\nbob@x.org,late\nCustomer,Name\no'neil@x.org,N\n",
    "from a mail client": "Ann <ann@x.org>; mailto:bob@x.org; 'o'neil@x.org'\n",
    "garbled by a spreadsheet": "ann@x.org\u00c2\u00a0\n\u00ef\u00bb\u00bfbob@x.org\no\u2019neil@x.org*\n",
    "typed by hand": "\u201cann@x.org\u201d\n-bob@x.org/o'neil@x.org\n",
    "an open quote": "Customer,Name\nann@x.org,\"Ann\nbob@x.org,Bob\nNeil,o'neil@x.org,x\n",
}
NUMBER_FILES = {
    "as a spreadsheet leaves them": "12054\n7\n447700900123\n",
    "as our own CSV has them": "user_id\n12054.0\n'007\n'+44 7700 900123\n",
    "a mail tool's own id": "user_id;Customer\n3;12054,0\n3;7\n3;+44-7700-900123\n",
    "pasted together": "Customer,opens\n12054,3\n\ufeffopens,Customer\n3,7\n447700900123\n",
    "typed by hand": "Customer\n12054.000 (by phone)\n7;Ann\n07700 900123\n",
    "appended under another header": "user_id,Customer\n3,12054\nuser_id,opens\n7,3\n447700900123,3\n",
    "under another tool's name": "user_id,Customer No\n991,12054\n992,7\n993,447700900123\n",
    "above the header": "Unsubscribes\n12054\n7\nCustomer,opens\n447700900123,3\n",
}


@pytest.mark.parametrize("content", ADDRESS_FILES.values(), ids=ADDRESS_FILES)
def test_every_address_counts(excluded, content):
    assert excluded(ADDRESSES, content) == ADDRESSES[:-1]


@pytest.mark.parametrize("content", NUMBER_FILES.values(), ids=NUMBER_FILES)
def test_every_number_counts_and_no_other_column_does(excluded, content):
    assert excluded(NUMBERS, content) == NUMBERS[:-1]


def test_integer_ids_and_parquet(excluded, tmp_path):
    pl.DataFrame({"tags": [["a"], []], "Customer": [12054.0, None]}).write_parquet(tmp_path / "stop")
    assert excluded([12054, 3], events={"id_type": "integer"}) == [12054]


@pytest.mark.parametrize("users", [ADDRESSES, ["11", "12", "13", "3"]])
def test_every_sheet_counts(excluded, tmp_path, users):
    with xlsxwriter.Workbook(tmp_path / "stop") as book:
        for top, user in zip((["Customer", "opens"], ["Customer"], []), users, strict=False):
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, top)
            sheet.write_row(1, 0, [user, 3][: len(top) or 1])
    assert excluded(users) == users[:-1]


@pytest.mark.parametrize(
    "content", ["", "\ufeff\n", "Customer\n", "Unsubscribed\n", "Stops of 2024\nCustomer,Name\n", "Email,Name\n"]
)
def test_a_list_may_be_empty(excluded, content):
    assert excluded(ADDRESSES, content) == []


@pytest.mark.parametrize(
    ("users", "content", "message"),
    [
        (NUMBERS, PLAIN, "e-mail addresses, the first on line 1, but the log's customers are numbers"),
        (NUMBERS, "Customer\n7\nann@x.org\n", "e-mail addresses, the first on line 3"),
        (NUMBERS, "Email,Name\nann@x.org,Ann\n", "e-mail addresses"),
        (ADDRESSES, "user_id,opens\n12054,1\n", "has numbers"),
        ([*ADDRESSES, "+15550100001"], "12054\n", "has numbers.*addresses and telephone numbers"),
        (ADDRESSES, "Ann Smith\nBob Jones\n", "has names"),
        (["C-001"], "Ann Smith\nBob Jones\n", "has names, the first on line 2, but the log's customers are codes"),
        (NUMBERS, "Customer\n7.12346E+12\n", "line 2: a spreadsheet has rounded"),
        (NUMBERS, "name,phone\nAnn,1\n", "no column 'Customer' or 'user_id'"),
    ],
)
def test_entries_that_could_match_nobody_are_refused(excluded, users, content, message):
    with pytest.raises(InputError, match=message):
        excluded(users, content)


def test_the_latest_answer_counts_and_a_blank_is_none(desk, excluded):
    answers = {
        "refused": [(1, "yes"), (2, "No"), (3, "")],
        "relented": [(1, "no"), (2, "TRUE"), (3, "n/a")],
        "both_on_one_day": [(1, "yes"), (1, "no")],
        "unclear": [(1, "pending")],
        "undated": [(1, "no"), (3, "yes")],
        "silent": [(1, "")],
        "refused_in_the_profile": [(3, "yes")],
    }
    for day in (1, 2, 3):
        rows = [f"{user}@x.org,2024-01-0{day},{word}" for user in answers for at, word in answers[user] if at == day]
        rows = [row.replace("undated@x.org,2024-01-01", "undated@x.org,1 Mai") for row in rows]
        desk.put(f"{day}.csv", "Email,Created at,Accepts Marketing", *rows)
    profiles = desk.put("users.txt", "Email,ok", "REFUSED_in_the_profile@x.org,unsubscribed", "silent@x.org,")
    events = {"user": "Email", "time": "Created at", "consent": "Accepts Marketing"}
    found = excluded(
        [f"{user}@x.org" for user in answers], events=events, users={"path": profiles, "user": "Email", "consent": "ok"}
    )
    assert found == [
        f"{user}@x.org" for user in ("refused", "both_on_one_day", "unclear", "undated", "refused_in_the_profile")
    ]


@pytest.mark.parametrize(
    "content",
    [
        "(555) 010-0001\n",
        "ANN@x.org\n",
        "Customer,Phone\n,5550100001\n",
        "Customer,SMS\nzed@x.org,\n,+1 555 010 0001\n",
    ],
)
def test_any_of_a_customers_ids_names_them_under_all(desk, excluded, content):
    rows = ["ann@x.org,+15550100001", ",+15550100001", "bob@x.org,+15550100002", ",+15550100003"]
    desk.put("log.csv", "Customer,Phone,when", *(f"{row},2024-01-02" for row in rows))
    users = ["ann@x.org", "+15550100001", "bob@x.org", "+15550100003"]
    assert excluded(users, content, events={"user": ["Customer", "Phone"]}) == users[:2]
