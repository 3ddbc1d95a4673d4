"""Servers that run on a scenario's clock, and remember their tracebacks across restarts."""

import re
import tempfile
from functools import partial
from pathlib import Path

from chaos.clock import Clock
from tests.support.forks import ForkedCommand
from tests.support.servers import Server, environment

_TRACEBACK = re.compile(r"Traceback .*(?:\n .*)*\n?.*")
# A worker whose server is killed as it starts cannot read its work. None of our code has run in it.
_ORPHANED_WORKER = re.compile(r"(?s).*in _main\n[^\n]*load\(from_parent\)[\s^]*\nEOFError: [^\n]*")


def faults_in(log):
    return [one for one in _TRACEBACK.findall(log) if not _ORPHANED_WORKER.fullmatch(one)]


class QuickServer(Server):
    def __init__(self, data, clock=None, seconds_ahead=0, **settings):
        # On a clock that skips, a scan for anomalies would be due all the time.
        super().__init__(data, anomaly_scan_minutes=0, **settings)
        self.clock = clock or Clock()
        self._seconds_ahead = seconds_ahead
        self._earlier_tracebacks = []

    @property
    def port(self):
        return int(self.settings["port"])

    def launch(self):
        self._earlier_tracebacks = self.tracebacks()
        return super().launch(partial(self.clock.install, self._seconds_ahead))

    def tracebacks(self):
        """Return each traceback that it has logged, before and after restarts."""
        return self._earlier_tracebacks + faults_in(self.log)

    def verify(self, *flags):
        """Run `spendbook verify`, and return its exit status and its output."""
        with tempfile.NamedTemporaryFile() as output:
            env, log = environment(**self.settings), output.name
            set_clock = partial(self.clock.install, 0)
            status = ForkedCommand(["verify", *flags], env, log, log, prepare=set_clock).wait(600)
            return status, Path(log).read_text().strip()
