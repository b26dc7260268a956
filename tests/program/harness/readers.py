"""The outside readers of a lake, each used as its own manual says and with no help from tarn."""

from functools import cache
from importlib.resources import files

import duckdb

from harness.rows import Rows, assert_same


def quote_name(name):
    return '"' + name.replace('"', '""') + '"'


def quote_text(text):
    return "'" + str(text).replace("'", "''") + "'"


def connect_duckdb():
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    return connection


@cache
def shared_duckdb():
    return connect_duckdb()


def glob_of(folder):
    return f"read_parquet({quote_text(folder / '**/*.parquet')})"


def read_with_duckdb(folder):
    return shared_duckdb().cursor().sql(f"FROM {glob_of(folder)}").to_arrow_table()


def read_with_pyarrow(folder):
    import pyarrow.parquet

    return pyarrow.parquet.read_table(folder)


def read_with_polars(folder):
    import polars

    return polars.read_parquet(folder).to_arrow()


READERS = {"duckdb": read_with_duckdb, "pyarrow": read_with_pyarrow, "polars": read_with_polars}


def attach_ducklake(lake):
    """A stock DuckDB whose default database is the lake, read through its catalog."""
    connection = connect_duckdb()
    for name in ("sqlite_scanner", "ducklake"):
        folder = files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
        connection.execute(f"LOAD {quote_text(folder / f'{name}.duckdb_extension')}")
    catalog = quote_text(f"ducklake:sqlite:{lake}/.tarn/catalog.sqlite")
    connection.execute(f"ATTACH {catalog} AS lake (READ_ONLY); USE lake")
    return connection


def tarn_rows(tarn, table, *options):
    return Rows.of_arrow(tarn.arrow(f"FROM {quote_name(table)}", *options))


def without(table, columns):
    return table.drop_columns([name for name in columns if name in table.column_names])


def assert_lake_holds(tarn, table, expected, hidden=()):
    """Both tarn's answer and a plain glob are the `expected` Rows, but for `hidden` columns."""
    answer = Rows.of_arrow(without(tarn.arrow(f"FROM {quote_name(table)}"), hidden))
    assert_same(answer, expected, f"tarn's '{table}'")
    globbed = Rows.of_arrow(without(read_with_duckdb(tarn.lake / table), hidden))
    assert_same(globbed, expected, f"a glob of '{table}'")


def assert_mirrors(tarn, database, table, sql=None, hidden=()):
    """The lake's table equals the source's table of that name, or else the source's `sql`."""
    expected = Rows.of_source(database, sql or f"SELECT * FROM {quote_name(table)}")
    assert_lake_holds(tarn, table, expected, hidden)
