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


def test_a_committed_batch_is_skipped(tarn):
    ids = ["job-1", "job-3", "job-2", "job-02", "job-", "7", "job-1", "job-2", "job-3", "7", "job-"]
    reports = [pipe(tarn, f"k\nx{each}\n", "--format", "csv", "--batch-id", each) for each in ids]
    assert ["skipped" in report for report in reports] == [False] * 6 + [True] * 5
    assert tarn.query("SELECT count(*) FROM t") == [(6,)]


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
