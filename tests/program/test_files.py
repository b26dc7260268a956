"""A table follows the files that match its pattern."""

import ctypes
import datetime
import decimal
import gzip
import json
import os
import random
import uuid

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from harness.readers import read_with_duckdb


def write(tarn, name, rows):
    """Writes dictionaries in the format that the name's ending tells."""
    path = tarn.folder / "t" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows) if isinstance(rows, list) else rows, path)
    elif path.suffix == ".csv":
        lines = [rows[0].keys(), *(row.values() for row in rows)]
        path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    elif path.suffix == ".arrow":
        pa.feather.write_feather(pa.Table.from_pylist(rows), path)
    else:
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def rows_of(tarn, columns="*"):
    tarn.run("verify")
    return tarn.query(f"SELECT {columns} FROM t ORDER BY ALL")


@pytest.fixture(params=["csv", "parquet", "jsonl"])
def ending(request):
    return request.param


def test_a_block_gives_its_name_to_files(tarn):
    write(tarn, "a.csv", [{"id": 1}])
    (tarn.folder / "tarn.toml").write_text('[tables.orders]\nsource = "t/*.csv"')
    tarn.sync()
    write(tarn, "b.csv", [{"id": 2}])
    tarn.sync()
    assert tarn.query("FROM orders ORDER BY id") == [(1,), (2,)]


def test_columns_unite_by_name_and_widen(tarn, ending):
    write(tarn, f"a.{ending}", [{"id": 1, "n": 2}])
    tarn.sync("t")
    write(tarn, f"b.{ending}", [{"extra": "x", "N": 2.5, "id": 2}])
    assert "column 'extra' is new" in tarn.sync().err
    assert rows_of(tarn) == [(1, 2, None), (2, 2.5, "x")]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_column_goes_with_its_last_file(tarn, ending):
    write(tarn, f"a.{ending}", [{"id": 1}])
    other = write(tarn, f"b.{ending}", [{"id": 2, "extra": "x"}])
    tarn.sync("t")
    other.unlink()
    tarn.sync()
    assert rows_of(tarn) == [(1,)]


def test_only_files_that_changed_are_read(tarn, ending):
    old = write(tarn, f"a.{ending}", [{"id": 1, "v": "a"}])
    tarn.sync("t")
    write(tarn, f"b.{ending}", [{"id": 2, "v": "b"}])
    watch = Opens(old.parent)
    tarn.sync()
    assert watch.names() == {f"b.{ending}"}
    tarn.sync()
    assert watch.names() == set()


class Opens:
    """Tells which files of a folder were opened."""

    def __init__(self, folder):
        libc, opened = ctypes.CDLL(None), 0x20
        self._events = os.fdopen(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0)
        assert libc.inotify_add_watch(self._events.fileno(), bytes(folder), opened) >= 0

    def names(self):
        events, names = self._events.read() or b"", set()
        while events:
            end = 16 + int.from_bytes(events[12:16], "little")
            names.add(events[16:end].rstrip(b"\0").decode())
            events = events[end:]
        return names - {""}

    def __del__(self):
        self._events.close()


def test_a_change_that_keeps_size_and_time_is_found(tarn):
    path = write(tarn, "a.csv", [{"v": "old"}])
    before = path.stat()
    tarn.sync("t")
    write(tarn, "a.csv", [{"v": "new"}])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    tarn.sync()
    assert rows_of(tarn) == [("new",)]


def test_a_touch_or_a_new_name_rewrites_nothing(tarn):
    path = write(tarn, "a.csv", [{"v": "x"}])
    tarn.sync("t")
    before = tarn.published()
    path.rename(path.with_name("b.csv"))
    tarn.sync()
    assert tarn.published() == before


def test_hive_folders_are_columns_and_small_files_merge(tarn, ending):
    for i, folder in enumerate(["007", "a%2Fb", "__HIVE_DEFAULT_PARTITION__"] * 3):
        write(tarn, f"day=2024-03-01/code={folder}/{i}.{ending}", [{"n": 1}])
    write(tarn, f"_temporary/0.{ending}", [{"n": 100}])
    (tarn.folder / "t/_SUCCESS").touch()
    (tarn.folder / "t/README.md").write_text("notes")
    assert "README.md" in tarn.sync("t/**", "--partition-by", "day").err
    assert tarn.query("SELECT code, typeof(day), sum(n) FROM t GROUP BY ALL ORDER BY 1") == [
        ("007", "DATE", 3),
        ("a/b", "DATE", 3),
        (None, "DATE", 3),
    ]
    assert len(tarn.published("t")) == 1


def test_a_pattern_never_matches_the_lake(tarn):
    write(tarn, "a.parquet", [{"n": 1}])
    for _ in range(2):
        tarn.sync("**/*.parquet", "--as", "t")
    assert rows_of(tarn) == [(1,)]


def test_a_missing_folder_is_no_deletion(tarn):
    path = write(tarn, "a.csv", [{"v": "x"}])
    tarn.sync("t")
    path.parent.rename(tarn.folder / "away")
    assert "there is nothing at" in tarn.sync(code=1).err
    assert tarn.query("FROM t") == [("x",)]
    path.parent.mkdir()
    assert "there is nothing at" in tarn.sync(code=1).err
    assert tarn.query("FROM t") == [("x",)]
    path.write_text("v\n")
    tarn.sync()
    assert rows_of(tarn) == []


def test_erase_waits_until_the_files_lack_the_rows(tarn):
    path = write(tarn, "a.csv", [{"v": "x"}])
    tarn.sync("t/*.csv", "--keep-deleted")
    tarn.run("erase", "t", "--where", "v = 'x'", code=1)
    path.unlink()
    tarn.sync()
    path.parent.rmdir()
    tarn.run("erase", "t", "--where", "v = 'x'")
    assert tarn.query("FROM t") == []


def test_shards_of_files(tarn):
    write(tarn, "us.csv", [{"n": 1}])
    write(tarn, "jp.csv", [{"n": 2.5}])
    tarn.sync("t/{region}.csv")
    assert rows_of(tarn) == [(1, "us"), (2.5, "jp")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["t"], "different formats"),
        (["t/*.tsv"], "no file matches"),
        (["t/a.csv", "t/b.csv", "--as", "t"], "one pattern in quotes"),
        (["t/*.csv", "--format", "parquet"], "as Parquet"),
        (["t/*.csv", "--key", "id"], "no value for the key"),
        (["t/a.dat", "--format", "csv"], "needs a wildcard"),
        (["t/*.csv", "--cursor", "id"], "not for files"),
        (["t/*.csv", "--csv", "seperator=;"], "separator"),
        (["t/*.csv", "--columns", "di"], "no column 'di'"),
    ],
)
def test_refusals(tarn, words, message):
    write(tarn, "a.csv", [{"id": 1, "v": "x"}])
    write(tarn, "b.csv", [{"v": "y"}])
    write(tarn, "c.jsonl", [{"id": 3}])
    result = tarn.sync(*words, code=None)
    assert (result.code in (1, 2), tarn.published()) == (True, {})
    assert message in result.err


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("mode", ["mirror", "key", "keep", "key and keep"])
def test_random_changes_against_a_model(tarn, mode, seed):
    draw = random.Random(seed)
    ending = ["csv", "parquet"][seed % 2]
    options = ["--key", "id"] * ("key" in mode) + ["--keep-deleted"] * ("keep" in mode)
    files, left, by_key = {}, [], {}
    for step in range(14):
        name = draw.choice([*files, f"{draw.randrange(step + 1):02}", f"{step:02}"])
        rows = [(draw.randrange(6), draw.choice("ab")) for _ in range(draw.randrange(1, 4))]
        if name in files and (len(files) > 1 or "keep" in mode) and draw.random() < 0.6:
            (tarn.folder / f"t/{name}.{ending}").unlink()
            left.append(files.pop(name))
        else:
            files[name] = rows = draw.choice([rows, rows, *left[-1:]])
            write(tarn, f"{name}.{ending}", [{"id": i, "p": p} for i, p in rows])
            if rows in left:
                left.remove(rows)
        layout = ["p", ""][step // 5 % 2]
        tarn.sync("t", "--partition-by", layout, *options, *["--full"] * (step == 8))
        now = [row for name in sorted(files) for row in files[name]]
        by_key = (by_key if "keep" in mode else {}) | dict(now)
        kept = [row for rows in left for row in rows] if mode == "keep" else []
        expected = list(by_key.items()) if "key" in mode else now + kept
        assert rows_of(tarn, "id, p") == sorted(expected), step


def test_a_renamed_file_is_not_kept_twice(tarn):
    path = write(tarn, "a.csv", [{"v": "x"}, {"v": "x"}])
    tarn.sync("t", "--keep-deleted")
    path.rename(path.with_name("b.csv"))
    tarn.sync()
    assert rows_of(tarn) == [("x",)] * 2
    path.with_name("b.csv").unlink()
    write(tarn, "c.csv", [{"v": "x"}])
    tarn.sync()
    assert rows_of(tarn) == [("x",)] * 3


def test_more_keys_than_memory_holds(tarn):
    ids = pa.array(range(400_000))
    for version, name in enumerate("ab"):
        write(tarn, f"{name}.parquet", pa.table({"id": ids, "v": pa.repeat(version, len(ids))}))
    tarn.sync("t", "--key", "id", "--memory", "128MB")
    assert tarn.query("SELECT count(*), min(v) FROM t") == [(400_000, 1)]


MOMENT = datetime.datetime(2024, 3, 1, 10, 0, 0, 123000)
TYPED = {
    "u": pa.array([2**64 - 1, None], pa.uint64()),
    "d": pa.array([decimal.Decimal("1.50"), None], pa.decimal128(5, 2)),
    "ms": pa.array([MOMENT, None], pa.timestamp("ms")),
    "ns": pa.array([MOMENT, None], pa.timestamp("ns", "Asia/Tokyo")),
    "t": pa.array([MOMENT.time(), None], pa.time32("ms")),
    "word": pa.array(["a", None]).dictionary_encode(),
    "long": pa.array(["é", None], pa.large_string()),
    "fixed": pa.array([b"\0\1", None], pa.binary(2)),
    "id": pa.array([uuid.UUID(int=7).bytes, None], pa.uuid()),
    "list": pa.array([[[1], [], None], None], pa.large_list(pa.list_(pa.int8()))),
    "struct": pa.array([{"a": 1, "b": [MOMENT]}, None]),
    "map": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int32())),
    "nothing": pa.nulls(2),
}


@pytest.mark.parametrize("save", [pq.write_table, pyarrow.feather.write_feather])
def test_typed_values_arrive_unchanged(tarn, save):
    name = "t.parquet" if save is pq.write_table else "t.arrow"
    save(pa.table(TYPED), tarn.folder / name)
    tarn.sync(name)
    expected = pa.table(TYPED).to_pylist()
    expected[0]["id"] = str(expected[0]["id"])
    assert read_with_duckdb(tarn.lake / "t").to_pylist() == expected
    tarn.run("verify")


@pytest.mark.parametrize("old_style", [False, True])
def test_nanoseconds_are_never_dropped(tarn, old_style):
    times = pa.table({"at": pa.array([1000, 1001], pa.timestamp("ns"))})
    pq.write_table(times, tarn.folder / "t.parquet", use_deprecated_int96_timestamps=old_style)
    assert "column 'at'" in tarn.sync("t.parquet", code=1).err
    if not old_style:
        tarn.sync("t.parquet", "--type", "at=VARCHAR")
        assert rows_of(tarn)[1] == ("1970-01-01 00:00:00.000001001",)


@pytest.mark.parametrize("cells", [[b"a", b"\xff"], [b"\xc3", b"\xa9"]], ids=["wrong", "split"])
def test_text_that_is_not_utf8_is_refused(tarn, cells):
    write(tarn, "a.parquet", pa.table({"v": pa.array(cells).view(pa.string())}))
    assert "UTF-8" in tarn.sync("t", code=1).err


def test_durations_in_different_units_are_not_mixed(tarn):
    def seconds(count, unit):
        return pa.table({"d": pa.array([datetime.timedelta(seconds=count)], pa.duration(unit))})

    write(tarn, "a.parquet", seconds(1, "ms"))
    tarn.sync("t")
    write(tarn, "b.parquet", seconds(2, "us"))
    for options in ([], ["--full"]):
        assert "duration[us] in 'b.parquet', and duration[ms]" in tarn.sync(*options, code=1).err
    write(tarn, "a.parquet", seconds(1, "us"))
    tarn.sync()
    assert rows_of(tarn) == [(1_000_000,), (2_000_000,)]


@pytest.mark.parametrize("log", ["_delta_log", ".hoodie"])
def test_a_table_whose_log_picks_its_files_is_refused(tarn, log):
    for name in ("k=1/deleted.parquet", "k=1/live.parquet", f"{log}/0.json"):
        write(tarn, name, [{"id": 1}])
    for pattern in ("t", "t/*/*.parquet", "t/k=1/*.parquet"):
        assert "rows that it has deleted" in tarn.sync(pattern, code=1).err


def test_the_data_of_an_iceberg_table_is_refused(tarn):
    for name in ("data/k=1/deleted.parquet", "data/k=1/live.parquet", "metadata/about.json"):
        write(tarn, name, [{"id": 1}])
    tarn.sync("t/data", "--as", "plain")
    write(tarn, "metadata/00001-a.metadata.json", [{"id": 1}])
    for pattern in ("t", "t/data", "t/data/k=1/*.parquet", "t/**/*.parquet"):
        assert "Iceberg table" in tarn.sync(pattern, "--as", "t", code=1).err
    tarn.sync("t/data/k=1/live.parquet")


def test_the_day_ends_at_24_00(tarn):
    def save(micros):
        times = pa.array([micros, None]).view(pa.time64("us"))
        write(
            tarn,
            "a.parquet",
            pa.table({"t": times, "l": pa.ListArray.from_arrays([0, 1, 2], times)}),
        )

    save(86_400_000_000)
    tarn.sync("t")
    assert rows_of(tarn) == [("24:00:00", ["24:00:00"]), (None, [None])]
    save(86_400_000_001)
    assert "TIME" in tarn.sync("--exclude", "l", code=1).err


def test_parquet_types_that_differ(tarn):
    write(tarn, "a.parquet", [{"n": 2**53 + 1, "s": {"a": 1}, "at": 1709287200000}])
    tarn.sync("t", "--type", "at=epoch_ms")
    write(tarn, "b.parquet", [{"n": "x", "s": {"b": "y"}}, {"n": "5", "s": {"b": "z"}}])
    assert "column 'n' in row 1 of 'b.parquet'" in tarn.sync(code=1).err
    tarn.sync("--bad-rows", "keep")
    assert rows_of(tarn, 'n, s.a, s.b, hour("at")') == [
        (5, None, "z", None),
        (2**53 + 1, 1, None, 10),
    ]


def test_json_lines(tarn):
    lines = ['{"id": 9007199254740993, "at": "2024-03-01T12:00:00+02:00"}'] * 60_000
    lines += ["", '{"n": 18446744073709551616, "o": {"l": [1]}, "zip": "01234"}', '{"id":']
    (tarn.folder / "t.jsonl.gz").write_bytes(gzip.compress("\r\n".join(lines).encode("utf-8-sig")))
    assert "line 60003 of 't.jsonl.gz'" in tarn.sync("t.jsonl.gz", code=1).err
    tarn.sync("t.jsonl.gz", "--bad-rows", "keep")
    assert rows_of(tarn, 'max(id), hour(max("at")), max(n), max(o.l), max(zip)') == [
        (9007199254740993, 10, 18446744073709551616, [1], "01234")
    ]


@pytest.mark.parametrize("kind", ["csv", "parquet", "arrow"])
@pytest.mark.parametrize("name", ["a", "z"])
def test_an_excluded_column_does_not_come_in_under_a_new_name(tarn, kind, name):
    write(tarn, f"m.{kind}", [{"id": 1, "card": "secret"}])
    tarn.sync(f"t/*.{kind}", "--as", "t", "--exclude", "card")
    write(tarn, f"n.{kind}", [{"id": 2, "CARD": "secret", "city": "Hue"}])
    write(tarn, f"o.{kind}", [{"id": 3}])
    tarn.sync()

    write(tarn, f"{name}.{kind}", [{"id": 4, "pan": "secret"}])
    refusal = tarn.sync(code=1).err
    assert "the new column 'pan' may be the excluded 'card'" in refusal
    assert f"{name}.{kind}" in refusal
    assert "'pan'" in tarn.sync("--full", code=1).err
    tarn.sync("--exclude", "card,pan")

    write(tarn, f"p.{kind}", [{"id": 5, "pan": "secret", "tier": "gold"}])
    tarn.sync()
    write(tarn, f"q.{kind}", [{"id": 6, "note": "new"}])
    assert "--type 'note=TYPE'" in tarn.sync(code=1).err
    tarn.sync("--type", "note=VARCHAR")
    assert tarn.query("SELECT id, concat(*COLUMNS(* EXCLUDE id)) FROM t ORDER BY id") == list(
        enumerate(["", "Hue", "", "", "gold", "new"], start=1)
    )


def test_a_column_that_a_lake_cannot_hold_can_be_excluded(tarn):
    write(tarn, "other.csv", [{"id": 2}])
    tarn.run("query", "SELECT 1 AS id, INTERVAL 1 DAY AS span", "-o", "t/a.parquet")
    assert "--exclude" in tarn.sync("t", "--format", "parquet", code=1).err
    tarn.sync("t", "--format", "parquet", "--exclude", "span")
    assert rows_of(tarn) == [(1,)]


def test_json_whose_rows_are_all_bad_says_why(tarn):
    write(tarn, "a.jsonl", [{"id": 1, "tags": {f"k{i}": i for i in range(2500)}}])
    assert "--type tags=JSON" in tarn.sync("t", code=1).err
    tarn.sync("t", "--type", "tags=JSON")
    assert rows_of(tarn, "id, tags->>'k2499'") == [(1, "2499")]


def test_options_name_late_and_nested_fields_of_json(tarn):
    rows = [{"id": i, "user": {"age": 1}} for i in range(200_000)]
    write(tarn, "a.jsonl", [*rows, {"id": -1, "card": "secret", "items": [{"price": 1.5}]}])
    nested = ["--exclude", "user.age", "--type", "user.age=DOUBLE"]
    assert "--exclude names 'user.age'" in tarn.sync("t", *nested, code=2).err
    assert "'user.agee'" in tarn.sync("t", "--type", "user.agee=DOUBLE", code=2).err
    tarn.sync("t", "--exclude=card", "--type=user.age=DOUBLE", "--type=items.price=DECIMAL(4,2)")
    assert "--exclude names 'user.age'" in tarn.sync("--exclude", "card,user.age", code=2).err
    assert [row[:2] for row in tarn.query("DESCRIBE t")] == [
        ("id", "BIGINT"),
        ("user", "STRUCT(age DOUBLE)"),
        ("items", "STRUCT(price DECIMAL(4,2))[]"),
    ]


@pytest.mark.parametrize("choice", ["--exclude=card", "--columns=id,n"])
@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "arrow"])
def test_the_rejects_hold_no_column_that_is_left_out(tarn, kind, choice):
    rows = [{"id": 1, "card": "secret", "n": "5"}, {"id": 2, "card": "secret", "n": "many"}]
    path = write(tarn, f"a.{kind}", rows)
    broken = {"csv": "3,secret\n", "jsonl": '{"card":"secret\n'}.get(kind, "")
    with path.open("a") as file:
        file.write(broken)
    tarn.sync(f"t/*.{kind}", "--as", "t", choice, "--type", "n=BIGINT", "--bad-rows", "keep")
    assert rows_of(tarn) == [(1, 5)]
    kept = [str(row) for row in tarn.query("FROM t_rejects ORDER BY row")]
    assert len(kept) == 1 + bool(broken)
    assert "many" in str(tarn.query("SELECT data FROM t_rejects"))
    assert not any("secret" in row for row in kept)
