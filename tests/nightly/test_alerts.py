"""What a night tells its keeper: alerts, log lines and the status."""

import json
import os
import re
import signal
import subprocess
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from flows.runtime.alerts import URL_VARIABLE
from flows.store.records import FolderRecord
from flows.store.status import LastNight
from tests.conftest import free_port, wait_for
from tests.nightly.conftest import HORIZON, LATER, fails, night

LOG_LINE = r"\d{4}-\d\d-\d\dT[\d:]{8}[-+][\d:]{5} (INFO|WARNING|ERROR) .+"


@pytest.fixture
def messages(monkeypatch):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv(URL_VARIABLE, f"json://127.0.0.1:{server.server_port}/token")
        yield received
        server.shutdown()


def test_a_quiet_night_sends_nothing_and_a_failed_one_its_cause(shop, command, messages):
    said = command("nightly", *shop.flags)
    assert messages == [] and "INFO No retraining was due" in said.out
    assert "next night must end by" in command("runs", "--status", "--out", shop.out).out

    shop.file(LATER[0]).write_text(shop.orders.head(1).write_csv().replace("2021-01-", "Ann Lee "))
    failed = command("nightly", *shop.flags, status=2)
    [message] = messages
    assert message.startswith("The night failed.") and f"{LATER[0]}.csv" in message
    assert "Ann Lee" not in message and " ERROR " in failed.err
    assert all(re.fullmatch(LOG_LINE, line) for one in (*said, *failed) for line in one.splitlines())
    assert f"{LATER[0]}.csv" in command("runs", "--status", *shop.flags, status=1).err

    # As a deployment runs it, and before there are any settings.
    fails(shop, "csv")
    shop.config.write_text("[events")
    command("nightly", *shop.flags, status=2)
    assert len(messages) == 3 and "not valid TOML" in messages[2]


def test_a_warning_and_a_new_champion_share_one_message(shop, messages):
    shop.configure(HORIZON + 1)
    shop.file(LATER[0]).write_text(
        shop.orders.head(1).write_csv().replace(str(shop.orders["InvoiceDate"][0]), str(LATER[0]))
    )
    night(shop)
    [message] = messages
    assert "Warning: " in message and "The champion is now" in message and "customer-" not in message


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_crash_is_told(shop, command, prefect_env, messages, ending):
    shop.configure(HORIZON, settle_seconds=600)
    shop.deliver(LATER[0])
    with subprocess.Popen(shop.command(), env=prefect_env | {URL_VARIABLE: os.environ[URL_VARIABLE]}) as run:
        wait_for((shop.out / ".lock-holder").exists)
        run.send_signal(ending)
    [message] = wait_for(lambda: messages)
    assert message.startswith("The night crashed")
    assert "failed" in command("runs", "--status", *shop.flags, status=1).err


@pytest.mark.parametrize("url", ["nonsense://token", "json://127.0.0.1:{port}/token"])
def test_an_alert_that_cannot_be_sent_is_logged_without_its_url(shop, command, monkeypatch, url):
    monkeypatch.setenv(URL_VARIABLE, url.format(port=free_port()))
    shop.config.write_text("[events")
    said = command("nightly", *shop.flags, status=2).err
    assert "WARNING alerts cannot be sent" in said and "token" not in said


def test_the_status_fails_once_a_night_is_missed(shop, command, monkeypatch):
    assert "no live list" in command("runs", "--status", "--out", "nowhere", status=1).err
    ended = LastNight.read(shop.out).ended
    monkeypatch.setattr(FolderRecord, "finished", ended - timedelta(30))
    for hours, cron, status in ((26, "0 2 * * *", 0), (28, "0 2 * * *", 1), (100, "0 2 * * 1", 0), (2, "0 * * * *", 1)):
        LastNight(began=ended, ended=ended - timedelta(hours=hours)).write(shop.out)
        shop.configure(HORIZON, cron=f'"{cron}"')
        command("runs", "--status", *shop.flags, status=status)
