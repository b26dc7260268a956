"""Standard input appends, each batch once."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def pipe(tarn, data, *options, code=0):
    return tarn.sync("-", "--as", "t", *options, stdin=data, code=code).err


def encoded(kind):
    table, sink = pa.table({"id": [1], "zip": ["01234"]}), pa.BufferOutputStream()
    if kind == "parquet":
        pq.write_table(table, sink)
    elif kind == "arrow":
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
    else:
        texts = {"csv": "id,zip\n1,01234\n", "tsv": "id\tzip\n1\t01234\n"}
        return gzip.compress(texts.get(kind, '{"id": 1, "zip": "01234"}').encode())
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "parquet", "arrow"])
def test_each_format_appends_to_one_table(tarn, kind):
    pipe(tarn, "id,note\n0.5,x\n", "--format", "csv")
    pipe(tarn, encoded(kind), "--format", kind)
    pipe(tarn, encoded(kind))
    assert tarn.query("SELECT id, note, zip FROM t ORDER BY id") == [
        (0.5, "x", None),
        *[(1, None, "01234")] * 2,
    ]


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "parquet", "arrow"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_misspelt_exclusion_is_refused(tarn, kind, is_first):
    if not is_first:
        pipe(tarn, "id\n1\n", "--format", "csv")
        assert "'zpi'" in pipe(tarn, "", "--exclude", "zpi", code=2)
    assert "'zpi'" in pipe(tarn, encoded(kind), "--format", kind, "--exclude", "zpi", code=2)
    pipe(tarn, encoded(kind), "--format", kind, "--exclude", "ZIP")
    pipe(tarn, "id\n1\n", "--format", "csv")
    assert set(tarn.query("FROM t")) == {(1,)}


def test_an_excluded_column_does_not_come_in_under_a_new_name(tarn):
    pipe(tarn, "id,card\n1,secret\n", "--format", "csv", "--exclude", "card")
    pipe(tarn, "id,card,city\n2,secret,Hue\n")
    renamed = "id,pan\n3,secret\n"
    assert "the new column 'pan' may be the excluded 'card'" in pipe(tarn, renamed, code=1)
    pipe(tarn, renamed, "--exclude", "card,pan")
    assert tarn.query("FROM t ORDER BY id") == [(1, None), (2, "Hue"), (3, None)]


def test_a_nested_field_is_not_taken_for_an_excluded_column(tarn):
    options = ["--format", "jsonl", "--exclude", "user.card", "--type", "user.card=VARCHAR"]
    assert "whole column" in pipe(tarn, '{"user": {"card": "secret"}}', *options, code=2)


def test_a_paused_table_refuses_input_rather_than_drop_it(tarn):
    for number in (1, 2):
        pipe(tarn, f"id\n{number}\n", "--format", "csv")
    tarn.run("restore", "t", "--at", "1")
    assert "skipped" in tarn.sync().err
    assert "--resume" in pipe(tarn, "id\n3\n", "--quiet", code=1)
    pipe(tarn, "id\n3\n", "--resume")
    assert tarn.query("FROM t ORDER BY id") == [(1,), (3,)]


def test_a_committed_batch_is_skipped(tarn):
    ids = ["job-1", "job-3", "job-2", "job-02", "job-", "7", "job-1", "job-2", "job-3", "7", "job-"]
    reports = [pipe(tarn, f"k\nx{each}\n", "--format", "csv", "--batch-id", each) for each in ids]
    assert ["skipped" in report for report in reports] == [False] * 6 + [True] * 5
    assert tarn.query("SELECT count(*) FROM t") == [(6,)]


def test_numbered_batches_may_repeat_the_last_but_not_go_back(tarn):
    def send(name, number, code=0):
        place = ["--batch-id", name, "--batch-number", number]
        return pipe(tarn, f"name,n\n{name},{number}\n", "--format", "csv", *place, code=code)

    for number in (0, 9, 10):
        send("a", number)
    assert "batch 10 of 'a' is committed already" in send("a", 10)
    for number in (0, 5, 9):
        assert f"batch {number} of 'a' comes after batch 10" in send("a", number, code=1)
    send("b", 0)
    assert tarn.query("FROM t ORDER BY ALL") == [("a", 0), ("a", 9), ("a", 10), ("b", 0)]
    assert "needs --batch-id" in pipe(tarn, "", "--batch-number", 1, code=2)


def test_replace_swaps_one_shards_rows_once(tarn):
    def swap(data, *options, **how):
        pipe(tarn, data, "--set", "site=a", "--replace", *options, **how)
        return [n for (n,) in tarn.query("SELECT n FROM t ORDER BY n")]

    pipe(tarn, "n\n1\n2\n", "--format", "csv", "--set", "site=a")
    pipe(tarn, "n\n9\n", "--set", "site=b")
    tarn.run("view", "create", "total", "--materialized", "SELECT sum(n) FROM t")
    assert swap("n\n3\n4\n5\n", "--batch-id", "x") == [3, 4, 5, 9]
    assert tarn.query("FROM total") == [(21,)]
    # Neither a batch that is skipped nor a pipe whose writer failed may empty the table.
    assert swap("n\n6\n", "--batch-id", "x") == swap("") == [3, 4, 5, 9]
    assert swap("n\n6\n", "--max-delete", "20%", code=1) == [3, 4, 5, 9]
    assert swap("n\n") == [9]
    assert "only to standard input" in tarn.sync("--replace", code=2).err


def test_an_arrow_file_that_is_cut_short_is_refused(tarn):
    table, sink = pa.table({"id": [1]}), pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as file:
        file.write_table(table)
        size = sink.tell()
    pipe(tarn, sink.getvalue().to_pybytes()[:size], "--format", "arrow", code=1)
    assert tarn.published() == {}


def test_a_refused_batch_can_be_sent_again(tarn):
    pipe(tarn, "k,n\na,1\n", "--format", "csv")
    assert "line 3" in pipe(tarn, "k,n\nb,2\nc,x\n", "--batch-id", "2", code=1)
    pipe(tarn, "k,n\nb,2\nc,x\n", "--batch-id", "2", "--bad-rows", "keep")
    assert tarn.query("SELECT sum(n), (SELECT count(*) FROM t_rejects) FROM t") == [(3, 1)]


def test_rows_outlast_other_syncs_and_rebuilds(tarn):
    pipe(tarn, "k,n\na,1\n", "--format", "csv")
    tarn.sync(stdin="k,n\nunasked,2\n")
    tarn.sync("--full", "--partition-by", "k", "--type", "n=VARCHAR")
    pipe(tarn, "")
    assert tarn.query("SELECT k, n FROM t") == [("a", "1")]
    tarn.run("verify")


def test_the_last_row_of_a_key_wins(tarn):
    pipe(tarn, "k,n\na,1\nb,1\na,2\n", "--format", "csv", "--key", "k")
    pipe(tarn, "k,n\nb,3\n")
    assert "no value for the key" in pipe(tarn, "k,n\n,4\n", code=1)
    assert tarn.query("FROM t ORDER BY k") == [("a", 2), ("b", 3)]


def test_it_needs_a_format_and_a_name(tarn):
    assert "--format" in pipe(tarn, "k\na\n", code=2)
    assert "--as" in tarn.sync("-", "--format", "csv", stdin="k\na\n", code=2).err
