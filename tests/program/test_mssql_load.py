"""What tarn sends to SQL Server, as a listener and Wireshark read it. No real server runs it."""

import re
import subprocess
import uuid
from datetime import date, datetime, time
from decimal import Decimal

import pytest

from harness import capture, kerberos, tds_listener
from harness.program import ROOT
from harness.servers import HOST
from harness.tds_listener import Column, Table, TdsListener

EVERY_TYPE = """
SELECT true AS yes, -9223372036854775808 AS big, 18446744073709551615::UBIGINT AS unsigned,
  1.5::FLOAT AS single, 0.1::DOUBLE AS double, -1234567890123456789012345678.0123456789 AS exact,
  DATE '0001-01-01' AS day, TIME '23:59:59.999999' AS clock,
  TIMESTAMP '1899-12-31 01:02:03.000004' AS moment, TIMESTAMPTZ '9999-12-31 23:00:00+02' AS instant,
  '00112233-4455-6677-8899-aabbccddeeff'::UUID AS id, '今週😀 ' AS words,
  '\\x00\\xFF'::BLOB AS bytes,
  {'a': [1, 2]} AS nested
"""


def staged(text):
    return b"\x01" + text.encode("utf-16-le")


@pytest.fixture
def server(tmp_path):
    certificate, key = tmp_path / "server #1.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=db.example", "-addext", f"subjectAltName=IP:{HOST},DNS:db.example"]
    kind = ["-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    command = [ROOT / ".deps/build/bin/openssl", "req", *kind, *subject]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    listener = TdsListener(certificate, key)
    yield listener
    listener.close()


@pytest.fixture
def load(tarn, server):
    def run(sql="SELECT 1 AS a", *options, url=None, **how):
        server.batches.clear()
        server.rows.clear()
        return tarn.run("load", sql, "--to", url or server.url(), "--table", "t", *options, **how)

    return run


def transaction(server):
    """What was sent from BEGIN on, without the part that reads the stage."""
    if "BEGIN TRANSACTION" not in server.batches:
        return []
    statements = server.batches[server.batches.index("BEGIN TRANSACTION") + 1 :]
    return [re.sub(r"\(SELECT n AS .*? FROM #tarn_stage\)", "stage", sql) for sql in statements]


def test_a_new_table_has_exact_types_and_values(load, server):
    load(f"{EVERY_TYPE} UNION ALL SELECT {', '.join(['NULL'] * 14)}")
    assert transaction(server)[0] == (
        "CREATE TABLE [t] ([yes] bit, [big] bigint, [unsigned] decimal(20,0), [single] real, "
        "[double] float, [exact] decimal(38,10), [day] date, [clock] time(6), "
        "[moment] datetime2(6), [instant] datetimeoffset(6), [id] uniqueidentifier, "
        "[words] nvarchar(max), [bytes] varbinary(max), [nested] nvarchar(max))"
    )
    numbers = (
        1,
        -(2**63),
        2**64 - 1,
        1.5,
        0.1,
        Decimal("-1234567890123456789012345678.0123456789"),
    )
    times = (date.min, time.max, datetime(1899, 12, 31, 1, 2, 3, 4), datetime(9999, 12, 31, 21))
    others = (staged("今週😀 "), b"\x01\x00\xff", staged('{"a":[1,2]}'))
    identifier = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
    assert server.rows == [(1, *numbers, *times, identifier, *others), (2, *[None] * 14)]
    assert transaction(server)[-1] == "COMMIT TRANSACTION"


def test_wireshark_reads_the_same(load, server, tmp_path):
    load(EVERY_TYPE)
    capture.write_capture(tmp_path / "all.pcap", server.traffic, 1433)
    fields = capture.decode(tmp_path / "all.pcap")
    assert "_ws.malformed" not in fields
    assert (fields["tds.7login.username"], fields["tds.7login.databasename"]) == (["app"], ["shop"])
    assert [sql.split()[0] for sql in fields["tds.query"]] == [s.split()[0] for s in server.batches]
    assert str(tds_listener.BULK) in fields["tds.type"]

    # It decodes rows only in a reply, whose tokens are those of a bulk copy.
    (bulk,) = (data for _, data in server.traffic if data[0] == tds_listener.BULK)
    reply = (False, bytes([tds_listener.REPLY]) + bulk[1:])
    capture.write_capture(tmp_path / "rows.pcap", [*server.traffic[:4], reply], 1433)
    fields = capture.decode(tmp_path / "rows.pcap")
    assert "_ws.malformed" not in fields
    assert fields["tds.colmetadata.colname"] == ["n", *(f"c{i}" for i in range(14))]
    shown = {name.rpartition(".data.")[2]: values for name, values in fields.items() if name}
    assert shown["int64"] == ["1", "1", "-9223372036854775808"]
    assert shown["float"] == ["1.5", "0.1"]
    assert shown["guid"] == ["00112233-4455-6677-8899-aabbccddeeff"]
    assert shown["sign"] == ["1", "0"]
    units = [2**64 - 1, 12345678901234567890123456780123456789]
    strings = [*(n.to_bytes(16, "little") for n in units), staged("今週😀 "), b"\x01\x00\xff"]
    assert shown["bytes"][:4] == [string.hex(":") for string in strings]
    assert shown["time"][0].startswith("86399.")
    for digits, moment in zip(
        ["1 00:00:00", "1899 01:02:03", "9999 21:00:00"], shown["datetime"], strict=True
    ):
        assert digits in moment.replace("-12-31T", " ").replace("-01-01T", " ")


@pytest.mark.parametrize("declared", ["nvarchar(max)", "nvarchar(3)", "varchar(3)"])
def test_text_keeps_its_nul_its_spaces_and_its_emptiness(load, server, declared):
    server.tables = [Table("t", [Column("v", declared)])]
    load("SELECT unnest(['a' || chr(0) || 'b', chr(0), 'a  ', '', NULL]) AS v")
    assert [v for _, v in server.rows] == [*map(staged, ["a\0b", "\0", "a  ", ""]), None]
    assert "CAST(SUBSTRING(c0, 2, DATALENGTH(c0)) AS nvarchar(" in server.batches[-2]


def test_long_values_and_many_rows_arrive_in_order(load, server):
    load("SELECT i, repeat('é', if(i = 7, 300_000, i % 5)) AS v FROM range(20_000) t(i)")
    lengths = [300_000 if i == 7 else i % 5 for i in range(20_000)]
    assert server.rows == [(i + 1, i, staged("é" * n)) for i, n in enumerate(lengths)]


@pytest.mark.parametrize(
    ("declared", "fits", "misfit"),
    [
        ("varchar(3)", "'abc'", "'abcd'"),
        ("nvarchar(3)", "'a😀'", "'ab😀'"),
        ("binary(2)", "'ab'::BLOB", "'a'::BLOB"),
        ("decimal(5,2)", "1.500", "1.005"),
        ("money", "1.00050", "1.00005"),
        ("tinyint", "255", "-1"),
        ("float", "1e308", "'nan'::DOUBLE"),
        ("datetime", "TIMESTAMP '1969-01-01 00:00:00.007'", "TIMESTAMP '1969-01-01 00:00:00.001'"),
        ("datetime", "TIMESTAMP '2026-01-01'", "TIMESTAMP '2026-01-01 00:00:00.000001'"),
        ("datetime", "TIMESTAMP '1753-01-01'", "TIMESTAMP '1752-12-31'"),
        ("smalldatetime", "TIMESTAMP '2026-01-01 00:01:00'", "TIMESTAMP '2026-01-01 00:00:01'"),
        ("time(0)", "TIME '23:59:59'", "TIME '24:00:00'"),
        ("date", "DATE '9999-12-31'", "DATE 'infinity'"),
    ],
)
def test_nothing_is_cut_or_rounded(load, server, declared, fits, misfit):
    server.tables = [Table("t", [Column("v", declared)])]
    refusal = load(f"SELECT unnest([{fits}, {misfit}]) AS v", code=1).err
    assert f"column 'v' ({declared}), row 2: " in refusal
    assert transaction(server) == []


def test_the_server_is_asked_what_a_collation_would_change(load, server):
    server.tables = [Table("t", [Column("k", "varchar(9)")], key=("k",))]
    server.answers = {r"COLLATE Latin1_General_CI_AS AS varchar\(max\)": [[1, "今"]]}
    assert "row 1: '今' has a character" in load("SELECT '今' AS k", code=1).err
    server.answers = {"COLLATE Latin1_General_CI_AS HAVING": [[2, "A"]]}
    refusal = load("SELECT unnest(['a', 'A']) AS k", "--mode", "upsert", code=1).err
    assert "row 2: 'A' is the key of an earlier row" in refusal
    assert transaction(server) == []


def test_an_identity_and_a_null_are_kept(load, server):
    columns = [Column("id", "int", nullable=False, identity=True), Column("n", "int", default=True)]
    server.tables = [Table("t", [*columns, Column("twice", "int", computed=True)])]
    load("SELECT 500 AS id, NULL AS n")
    assert server.rows == [(1, 500, None)]
    # Unlike a bulk copy, an INSERT keeps a NULL, checks constraints and leaves them trusted.
    assert transaction(server) == [
        "SET IDENTITY_INSERT [dbo].[t] ON",
        "INSERT INTO [dbo].[t] ([id], [n]) SELECT [id], [n] FROM stage AS s",
        "SET IDENTITY_INSERT [dbo].[t] OFF",
        "COMMIT TRANSACTION",
    ]
    # TRUNCATE would move the identity back.
    load("SELECT 7 AS n", "--mode", "truncate")
    assert transaction(server)[:-1] == [
        "DELETE FROM [dbo].[t] WITH (TABLOCKX)",
        "INSERT INTO [dbo].[t] WITH (TABLOCK) ([n]) SELECT [n] FROM stage AS s "
        "ORDER BY s.[tarn row]",
    ]


@pytest.mark.parametrize(
    ("mode", "statements"),
    [
        ("truncate", ["TRUNCATE TABLE [dbo].[T]", "INSERT INTO [dbo].[T] WITH (TABLOCK) ([k], "]),
        ("replace", ["DROP TABLE [dbo].[T]", "CREATE TABLE [dbo].[T] ([k] int", "INSERT INTO "]),
        (
            "upsert",
            [
                "UPDATE t SET [v] = s.[v] FROM [dbo].[T] AS t JOIN stage AS s ON t.[k] = s.[k]",
                "INSERT INTO [dbo].[T] ([k], [v]) SELECT [k], [v] FROM stage AS s WHERE NOT EXISTS",
            ],
        ),
    ],
)
def test_a_mode_is_one_transaction_that_a_dry_run_shows(load, server, mode, statements):
    server.tables = [Table("T", [Column("k", "int"), Column("v", "bigint")], key=("k",))]
    plan = load("SELECT 1 AS k, 2 AS v", "--mode", mode, "--dry-run").out
    assert all(sql.startswith(("SET ", "SELECT ")) for sql in server.batches)
    load("SELECT 1 AS k, 2 AS v", "--mode", mode)
    assert "SET XACT_ABORT ON" in server.batches[0]
    for sent, start in zip(transaction(server), [*statements, "COMMIT"], strict=True):
        assert sent.startswith(start)
    assert server.batches[-2] in plan


def test_no_rows_still_empty_the_table(load, server):
    server.tables = [Table("t", [Column("a", "int")])]
    load("SELECT 1 AS a WHERE false", "--mode", "truncate")
    assert transaction(server)[0] == "TRUNCATE TABLE [dbo].[t]"


def test_dependents_survive_and_nothing_cascades(load, server):
    table = Table("t", [Column("a", "int")], children={"child_of_t": "child"}, views=("seen",))
    server.tables = [table]
    load("SELECT 1 AS a", "--mode", "truncate")
    first, delete, _, last, _ = transaction(server)
    assert first == "ALTER TABLE [dbo].[child] NOCHECK CONSTRAINT [child_of_t]"
    assert delete.startswith("DELETE ")
    assert last == "ALTER TABLE [dbo].[child] WITH CHECK CHECK CONSTRAINT [child_of_t]"

    server.answers = {"WITH CHECK": (547, 'It conflicted with the constraint "child_of_t".')}
    assert "child_of_t" in load("SELECT 2 AS a", "--mode", "truncate", code=1).err
    assert "COMMIT TRANSACTION" not in server.batches
    assert re.search("child_of_t.*seen", load("SELECT 1 AS b", "--mode", "replace", code=1).err)
    table.kind = "view"
    assert "is a view" in load(code=1).err


def test_what_the_user_may_not_see_is_not_put_at_risk(load, server):
    server.tables, server.sees_all = [Table("t", [Column("a", "int")])], False
    load("SELECT 1 AS a", "--mode", "truncate")
    assert "VIEW DEFINITION" in load("SELECT 1 AS b", "--mode", "replace", code=1).err
    server.tables[0].children = {"child_of_t": "child"}
    assert "VIEW DEFINITION" in load("SELECT 1 AS a", "--mode", "truncate", code=1).err


def test_replace_keeps_the_key_and_loses_no_index(load, server):
    columns = [Column("k", "int", nullable=False), Column("v", "int", nullable=False)]
    server.tables = [Table("t", columns, key=("k",))]
    load("SELECT 1 AS v, 2 AS k", "--mode", "replace")
    assert transaction(server)[1].endswith(
        "([v] int NOT NULL, [k] int NOT NULL, PRIMARY KEY ([k]))"
    )
    server.tables[0].indexes = ("by_v",)
    assert "would lose by_v" in load("SELECT 1 AS v", "--mode", "replace", code=1).err


def test_the_server_is_asked_what_an_unpadded_column_would_trim(load, server):
    server.tables = [Table("t", [Column("v", "varchar(9)", padded=False)])]
    server.answers = {"RTRIM": [[1, "a "]]}
    assert "row 1: 'a ' would lose its last spaces" in load("SELECT 'a ' AS v", code=1).err


def test_a_failure_midway_never_reaches_the_table(load, server):
    server.tables = [Table("t", [Column("a", "int", nullable=False)])]
    sql = "SELECT nullif(i, {}) AS a FROM range(1, 1_000_001) t(i)"
    assert "row 900,000" in load(sql.format(900_000), "--mode", "truncate", code=1).err
    assert transaction(server) == []
    server.bulk_bytes_before_drop = 900_000 * 19
    assert "connection broke" in load(sql.format(0), "--mode", "truncate", code=1).err
    assert transaction(server) == []


def test_an_ignored_duplicate_is_a_failure(load, server):
    server.answers = {"^INSERT INTO": (3604, "Duplicate key was ignored.", 10)}
    assert "Duplicate key" in load(code=1).err
    assert "COMMIT TRANSACTION" not in server.batches


def test_names_are_quoted_and_kept(load, server):
    load('SELECT 1 AS "OrderId", 2 AS "select", 3 AS "a""b]%s今"')
    assert '([OrderId] int, [select] int, [a"b]]%s今] int)' in transaction(server)[0]
    assert "128" in load(f"SELECT 1 AS {'n' * 129}", code=1).err


def test_the_certificate_is_checked_before_the_password_is_sent(load, server):
    authority = f"ssl-ca={server.certificate}"
    for parameters in ("", f"{authority}&HostNameInCertificate=other.example"):
        assert "trust-server-certificate" in load(url=server.url(parameters), code=1).err
    server.encryption = tds_listener.ENCRYPT_NOT_SUPPORTED
    load(code=1)
    assert server.logins == []

    server.encryption = None
    for parameters in (
        f"{authority}&HostNameInCertificate=db.example",
        "TrustServerCertificate=true",
        "encrypt=false",
        f"{authority}&encrypt=strict",
    ):
        load(url=server.url(parameters), env={"TDSHOST": "127.0.0.2", "TDSVER": "4.2"})
        assert server.logins[-1]["encrypted"]
        assert server.logins[-1]["strict"] == parameters.endswith("strict")
        assert server.logins[-1]["server"] == HOST


def test_encryption_that_ends_after_the_login_is_refused(load, server):
    server.encryption = tds_listener.ENCRYPT_OFF
    assert "does not answer under encryption" in load(code=1).err
    assert server.rows == []


def test_a_password_is_sent_but_never_shown(load, server):
    result = load("SELECT 1", "--json", url=server.url(login="app:p%40ss@"), code=1)
    assert server.logins[-1]["password"] == "p@ss"
    assert "Login failed for user 'app'" in result.err
    assert not re.search("p(@|%40)ss", result.out + result.err)
    load(url=server.url(login="app@"), env={"SQLCMDPASSWORD": "secret"})


def test_without_a_user_the_login_is_by_kerberos(load, server, tmp_path, monkeypatch):
    clients = []

    def accept(ticket):
        client, proof = kerberos.accept(ticket)
        clients.append(client)
        return proof

    server.accept_ticket = accept
    with kerberos.realm(tmp_path, f"MSSQLSvc/{HOST}:{server.port}") as env:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        load(url=server.url(login=""), env=env)
        assert clients == [b"ada@TARN.TEST"]
        assert server.rows == [(1, 1)]
        no_ticket = env | {"KRB5CCNAME": f"FILE:{tmp_path}/none"}
        assert "kinit" in load(url=server.url(login=""), env=no_ticket, code=1).err


@pytest.mark.parametrize("parameters", ["encrypt=maybe", "colour=red", "instance=a%0Aport=1"])
def test_a_wrong_parameter_is_named(load, server, parameters):
    assert parameters.partition("=")[0] in load(url=server.url(parameters), code=2).err


def test_a_command_line_of_fasttransfer(tarn, server):
    server.tables, server.password = [Table("t", [Column("a", "int")])], "p@s;'/"
    text = f"Server=tcp:{HOST},{server.port};Initial Catalog=shop;User ID=app;Password='p@s;''/';"
    flags = [
        "-c",
        "duckdb",
        "-i",
        ":memory:",
        "-q",
        "SELECT 7",
        "-C",
        "msbulk",
        "-S",
        "dbo",
        "-T",
        "t",
    ]
    tarn.run("load", *flags, "--targetconnectstring", text + "TrustServerCertificate=True")
    assert (server.logins[0]["database"], server.rows) == ("shop", [(1, 7)])
