"""Rows as multisets, in a form that is the same whichever system they came from."""

import datetime
import math
from collections import Counter
from dataclasses import dataclass


def plain(value):
    """A value as SQLite would hold it: times are text, in UTC."""
    if value is None or type(value) in (int, str):  # Most are, and tests compare millions.
        return value
    if isinstance(value, datetime.datetime):
        utc = value.astimezone(datetime.UTC) if value.tzinfo else value
        return utc.replace(tzinfo=None).isoformat(" ")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, float) and math.isnan(value):
        return "NaN"
    return value


@dataclass
class Rows:
    """Columns are in the order of their names, as readers differ on where partition keys go."""

    names: list
    counts: Counter

    @classmethod
    def of(cls, names, rows):
        order = sorted(range(len(names)), key=names.__getitem__)
        counts = Counter(tuple([plain(row[index]) for index in order]) for row in rows)
        return cls(sorted(names), counts)

    @classmethod
    def of_arrow(cls, table):
        columns = [column.to_pylist() for column in table.columns]
        return cls.of(table.column_names, zip(*columns, strict=True))

    @classmethod
    def of_source(cls, database, sql):
        return cls.of(*database.select(sql))

    def __len__(self):
        return self.counts.total()

    def __repr__(self):
        return f"<{len(self)} rows of {', '.join(self.names)}>"


def assert_same(actual, expected, who):
    if actual.names != expected.names:
        raise AssertionError(f"{who} has the columns {actual.names}, not {expected.names}")
    if actual.counts != expected.counts:
        lines = [f"{who} has {actual!r} that differ from the {len(expected)} expected"]
        for label, rows in [
            ("missing", expected.counts - actual.counts),
            ("extra", actual.counts - expected.counts),
        ]:
            lines += [f"  {label} {n} of {row!r:.300}" for row, n in rows.most_common(5)]
        raise AssertionError("\n".join(lines))
