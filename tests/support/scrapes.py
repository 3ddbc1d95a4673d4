"""A server's metrics, as Prometheus's own parser reads them."""

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import ADMIN_KEY


class Scrape:
    def __init__(self, metrics):
        self.samples = [sample for metric in metrics for sample in metric.samples]

    def named(self, name, **labels):
        wanted = labels.items()
        return [
            one
            for one in self.samples
            if one.name == f"spendbook_{name}" and wanted <= one.labels.items()
        ]

    def __call__(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(one.value for one in self.named(name, **labels))


def get_metrics(server, key):
    return httpx.get(
        f"{server.url}/metrics", headers={"Authorization": f"Bearer {key}"}, timeout=60
    )


def scrape(server, key=ADMIN_KEY):
    return Scrape(text_string_to_metric_families(get_metrics(server, key).raise_for_status().text))
