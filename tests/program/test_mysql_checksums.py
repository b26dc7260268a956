"""Finding changes in MySQL. A later sync sends few bytes only if the server's checksums equal those
that tarn computed as it read, so counting bytes tests both."""

import contextlib

import pytest

from harness.readers import assert_mirrors
from harness.relay import Relay

ROWS = 12_000
# Wide enough for a few slices.
FILLER = "repeat('x', 1200)"
KEYS = {
    "dense": ("k INT, PRIMARY KEY (k)", "i - 5000"),
    "sparse": ("k BIGINT, PRIMARY KEY (k)", "-9223372036854775808 + i * 700000000000001"),
    "unsigned": ("k BIGINT UNSIGNED, PRIMARY KEY (k)", "18446744073709551615 - i"),
    "text": (
        "k VARCHAR(20) CHARSET latin1 COLLATE latin1_german2_ci, PRIMARY KEY (k)",
        "concat(elt(1 + i % 4, 'ä''', 'B\\', 'a ', 'ß'), i)",
    ),
    "composite": (
        "g INT, d DATETIME(3), b VARBINARY(9), p DECIMAL(24,1), PRIMARY KEY (g, d DESC, b, p)",
        "i % 2, '2024-01-01' + INTERVAL i % 3 * 0.5 SECOND, char(i % 5), 100000000000000000000 + i",
    ),
    "unique": ("k CHAR(9) CHARSET utf16 NOT NULL UNIQUE", "concat('ж', i)"),
}


@pytest.fixture
def relay(my):
    with contextlib.closing(Relay(my.server.port)) as relay:
        yield relay


def bytes_of_sync(tarn, relay, *args):
    before = relay.replied
    tarn.sync(*args, "--threads", 3)
    return relay.replied - before


@pytest.mark.parametrize("key", KEYS)
def test_only_changed_ranges_are_sent(tarn, my, relay, key):
    columns, values = KEYS[key]
    my.execute(f"CREATE TABLE t (n INT, filler TEXT, {columns}, INDEX (n))")
    my.fill("t", f"i, {FILLER}, {values}", ROWS)
    whole = bytes_of_sync(tarn, relay, relay.reroute(my.address))
    files = tarn.published()
    assert bytes_of_sync(tarn, relay) < whole / 200
    assert tarn.published() == files

    my.execute("UPDATE t SET filler = NULL WHERE n = 7777; DELETE FROM t WHERE n IN (0, 11999)")
    assert bytes_of_sync(tarn, relay) < whole / 4
    assert_mirrors(tarn, my, "t")

    # This also removes rows that start ranges.
    my.execute("DELETE FROM t WHERE n BETWEEN 3000 AND 4500")
    bytes_of_sync(tarn, relay)
    assert_mirrors(tarn, my, "t")
    assert bytes_of_sync(tarn, relay) < whole / 200


def test_both_ends_get_the_same_checksum_of_every_type(tarn, my, relay):
    typed_values = {
        "TINYINT": "-i % 128",
        "SMALLINT(4) ZEROFILL": "i",
        "BIGINT UNSIGNED": "18446744073709551615 - i",
        "YEAR": "i % 2 * 2000",
        "BIT(1)": "i % 2",
        "BIT(64)": "~i",
        "FLOAT": "i / 7",
        "FLOAT(7,2)": "i / 7",
        "DOUBLE": "-i * 1e-300 / 3",
        "DECIMAL(9,3)": "(i - 50) / 1000",
        "DECIMAL(9,3) ZEROFILL": "i / 1000",
        "DECIMAL(60,0)": "i",
        "DATE": "if(i % 3, '0987-06-05', '0000-00-00')",
        "DATETIME(2)": "if(i % 3, '2024-01-01' + INTERVAL i / 10 SECOND, '0000-00-00')",
        "TIMESTAMP(6) NULL": "from_unixtime(1 + i / 8)",
        "TIME": "sec_to_time((i - 50) * 50000)",
        "TIME(3)": "sec_to_time((i - 50) / 40)",
        "CHAR(5) CHARSET latin1": "'é€ '",
        "VARCHAR(5) CHARSET sjis": "'日?'",
        "TEXT CHARSET utf32": "repeat('😀', i * 3)",
        "BINARY(4)": "char(i)",
        "MEDIUMBLOB": "repeat(x'00ff', i * 400)",
        "ENUM('b', 'a')": "'a'",
        "SET('b', 'a')": "i % 4",
        "JSON": "json_object('k', i / 3, 'ж', NULL)",
        "GEOMETRY": "point(i, 1)",
    }
    if my.server.name == "mariadb":
        typed_values |= {"UUID": "uuid()", "INET6": "'::ffff:1.2.3.4'", "INET4": "'1.2.3.4'"}
    columns = ", ".join(f"c{n} {kind}" for n, kind in enumerate(typed_values))
    my.execute(f"SET sql_mode = ''; CREATE TABLE t ({columns}); INSERT INTO t VALUES ()")
    my.fill("t", ", ".join(typed_values.values()), 100)
    whole = bytes_of_sync(tarn, relay, relay.reroute(my.address))
    assert bytes_of_sync(tarn, relay) < whole / 100
    tarn.run("verify")


def test_checksums_by_reading_agree_with_the_servers(tarn, my, relay):
    my.execute("CREATE TABLE t (id INT PRIMARY KEY, filler TEXT)")
    my.fill("t", f"i, {FILLER}", ROWS)
    whole = bytes_of_sync(tarn, relay, relay.reroute(my.address))
    options = tarn.folder / ".my.cnf"
    options.write_text("[tarn]\nchecksums = client\n")
    my.execute("UPDATE t SET filler = 'y' WHERE id = 9000")
    assert whole < bytes_of_sync(tarn, relay) < whole * 1.2
    assert_mirrors(tarn, my, "t")
    options.unlink()
    assert bytes_of_sync(tarn, relay) < whole / 200


def test_an_excluded_key_still_finds_changes(tarn, my):
    my.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    my.fill("t", "i, i % 10", 3000)
    tarn.sync(my, "--exclude", "id")
    my.execute("UPDATE t SET id = id + 5000 WHERE id < 300; DELETE FROM t WHERE id = 2000")
    tarn.sync()
    assert_mirrors(tarn, my, "t", "SELECT n FROM t")


def test_a_row_too_long_for_the_server_to_checksum(tarn, my):
    my.execute("""
        CREATE TABLE t (id INT PRIMARY KEY, a LONGBLOB, b LONGBLOB, n INT);
        INSERT INTO t VALUES (1, repeat('a', 17000000), repeat('b', 17000000), 0);
    """)
    tarn.sync(my)
    for n in (1, 2):
        my.execute(f"UPDATE t SET n = {n}")
        tarn.sync()
        assert tarn.query("SELECT n, octet_length(a) + octet_length(b) FROM t") == [(n, 34000000)]


def test_a_table_of_many_slices_is_checked_both_ways(tarn, my):
    my.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT, filler TEXT)")
    my.fill("t", "i * 6, 0, repeat('x', 4000)", ROWS)
    tarn.sync(my)
    my.execute("UPDATE t SET n = 1 WHERE id IN (6, 2400, 70002)")
    assert "+3 -3 rows" in tarn.sync("--threads", 1).err
    assert tarn.query("SELECT count(*), sum(n) FROM t") == [(ROWS, 3)]


@pytest.mark.parametrize("cursor", ["id", "seen", "tag"])
def test_a_cursor_sends_only_its_window(tarn, my, relay, cursor):
    my.execute("CREATE TABLE t (id INT PRIMARY KEY, seen DATETIME, tag VARCHAR(9), body TEXT)")
    rows = (
        f"({i}, '2024-01-01' + INTERVAL {i} MINUTE, '{i:05}', REPEAT('x', 500))"
        for i in range(2000)
    )
    my.execute("INSERT INTO t VALUES " + ", ".join(rows))
    tarn.sync(relay.reroute(my.address), "--cursor", cursor)
    whole = relay.replied
    my.execute("INSERT INTO t VALUES (2000, '2025-01-01', 'é', ''), (2001, NULL, NULL, '')")
    tarn.sync()
    assert relay.replied - whole < whole / 10
    assert_mirrors(tarn, my, "t")
