"""A real PostgreSQL on loopback, and a relay to it that can cut a connection."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from select import select
from urllib.parse import quote

import adbc_driver_postgresql.dbapi as driver
import polars as pl

from tests.conftest import free_port

PASSWORD = "s3:c/r@et?%zz"


def program(name):
    """Debian keeps the server's programs off the PATH."""
    found = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None) or shutil.which(name)
    assert found, "install PostgreSQL"
    return found


@dataclass(frozen=True)
class Postgres:
    port: int
    name: str = "postgres"

    @property
    def url(self):
        return f"postgresql://shop:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{self.name}"

    def __call__(self, *statements):
        """Returns the rows of the last."""
        with driver.connect(self.url, autocommit=True) as connection, connection.cursor() as cursor:
            return [pl.DataFrame(cursor.execute(one).fetch_arrow_table()) for one in statements][-1]

    def load(self, table, rows):
        with driver.connect(self.url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.adbc_ingest(table, rows.to_arrow(compat_level=pl.CompatLevel.oldest()), "create_append")

    def dump_command(self, query, path):
        return [
            str(program("psql")),
            "--no-psqlrc",
            self.url,
            "-o",
            str(path),
            "-c",
            f"copy ({query}) to stdout csv header",
        ]

    @contextmanager
    def cut_after(self, limit):
        """Yields the same database, behind a relay that drops a connection so many bytes into a table's rows."""

        def relay(listener):
            with suppress(OSError):
                while True:
                    with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", self.port)) as far:
                        passed, is_copying = 0, False
                        while passed < limit and (data := (source := select([near, far], [], [])[0][0]).recv(1000)):
                            (far if source is near else near).sendall(data)
                            is_copying |= bool(re.search(rb"COPY \(select q|FROM STDIN", data))
                            passed += len(data) * is_copying

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=relay, args=(listener,), daemon=True).start()
            yield replace(self, port=listener.getsockname()[1])


@contextmanager
def running_postgres():
    # It refuses to run as root.
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        (secret := Path(folder) / "password").write_text(PASSWORD)
        for path in (folder, secret) if user else ():
            shutil.chown(path, user)

        def call(name, *arguments):
            command = [program(name), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call(
            "initdb", "-U", "shop", "-A", "scram-sha-256", "--pwfile", secret, "-E", "UTF8", "--no-locale", "--no-sync"
        )
        call("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield Postgres(port)
        finally:
            call("pg_ctl", "stop", "-m", "immediate")
