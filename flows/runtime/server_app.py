"""A Prefect server that answers on a socket which another process has opened."""

import shutil
import socket
import sqlite3
from contextlib import closing

import uvicorn
from filelock import FileLock
from prefect.server.api.server import create_app
from prefect.server.database.alembic_commands import alembic_upgrade
from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import temporary_database_config
from prefect.settings import get_current_settings
from prefect.utilities.asyncutils import run_sync_in_worker_thread

from features.engine.atomic import UNFINISHED, atomic_write

SQLITE = "sqlite+aiosqlite:///"


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # Servers that share a database would otherwise trip over each other's migrations.
        with FileLock(get_current_settings().home / "server.lock"):
            await run_sync_in_worker_thread(_create_database)
            await super().startup(sockets)


def _create_database() -> None:
    """Whole or not at all: some migrations commit halfway, so a kill would leave a database that never opens."""
    settings = get_current_settings()
    database, url = settings.home / "prefect.db", settings.server.database.connection_url
    if database.exists() or not url or url.get_secret_value() != f"{SQLITE}{database}":
        return
    draft = settings.home / f"{UNFINISHED}database" / database.name
    shutil.rmtree(draft.parent, ignore_errors=True)
    draft.parent.mkdir()
    with temporary_database_config(AioSqliteConfiguration(f"{SQLITE}{draft}")):
        alembic_upgrade()
    with atomic_write(database) as temporary, closing(sqlite3.connect(draft)) as connection:
        connection.execute("vacuum into ?", [str(temporary)])
    shutil.rmtree(draft.parent)


def serve(descriptor: int, *, is_temporary: bool) -> None:
    app = create_app(ephemeral=is_temporary, final=True)
    config = uvicorn.Config(app, lifespan="on", log_level="warning", timeout_graceful_shutdown=2)
    _Server(config).run([socket.socket(fileno=descriptor)])
