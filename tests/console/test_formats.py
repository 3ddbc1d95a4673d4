from decimal import Decimal

import pytest

from spendbook.console.charts import Chart, Column
from spendbook.console.formats import quantity


@pytest.mark.parametrize(
    ("dollars", "shown"),
    [
        ("0", "$0"),
        ("0.000000001", "$0.000000001"),
        ("0.0041234", "$0.00412"),
        ("0.9996", "$1.00"),
        ("-0.004", "-$0.004"),
        ("1234.5", "$1,234.50"),
    ],
)
def test_only_nothing_is_shown_as_zero(dollars, shown):
    assert quantity(Decimal(dollars)) == shown


@pytest.mark.parametrize(
    ("tallest", "grid"),
    [("32", "0 10 20 30 40"), ("0.0003", "0 .0001 .0002 .0003"), ("-1", "0 .5 1")],
)
def test_a_chart_is_ruled_at_round_amounts(tallest, grid):
    chart = Chart([Column("day", "", Decimal(tallest), True, {})], [])
    assert chart.grid == list(map(Decimal, grid.split()))
