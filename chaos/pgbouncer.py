"""A throwaway PgBouncer in transaction mode."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.postgres import free_port
from tests.support.servers import eventually

_SETTINGS = """
[databases]
* = host=127.0.0.1 port={database_port} user=spendbook
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
; Fewer than a replica opens, so that its connections share those to the database.
default_pool_size = 4
server_round_robin = 1
server_login_retry = 1
"""


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


@contextmanager
def pgbouncer(postgres):
    """Gives its port."""
    port, settings = free_port(), postgres.folder / "pgbouncer.ini"
    settings.write_text(_SETTINGS.format(database_port=postgres.port, port=port))
    settings.chmod(0o644)
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([find_pgbouncer(), "--quiet", settings], user=user) as process:
        try:
            eventually(listens)
            yield port
        finally:
            process.kill()
