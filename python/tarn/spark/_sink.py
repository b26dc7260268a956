"""A Structured Streaming sink."""

import contextlib
import itertools
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import pyarrow as pa
from pyspark.sql import DataFrame

from tarn._commands import reports_in
from tarn._program import EXIT_BUSY, EXIT_USAGE, Error, Option, Report, Run, option_words
from tarn.spark._batches import Batches

Mode = Literal["append", "upsert", "replace"]

_PAUSES = [0.25, 1, 4, *[15] * 40]  # In seconds.
_log = logging.getLogger("tarn")


def _query_id(frame: DataFrame) -> str:
    """It is kept in the checkpoint, and so changes just when batches are numbered afresh."""
    if found := frame.sparkSession.sparkContext.getLocalProperty("sql.streaming.queryId"):
        return str(found)
    raise Error(
        "the sink was called outside a streaming query, or on a thread of its own",
        "give it to foreachBatch, or call it directly from the function that you give",
        EXIT_USAGE,
    )


def _send(words: Sequence[str], rows: Iterable[pa.RecordBatch | pa.Table]) -> Report:
    batches = iter(rows)
    first = next(batches)
    with Run(words) as run:
        # A program that does not want the batch says why in its report.
        with contextlib.suppress(BrokenPipeError):
            # Unlike a stream, a file that is cut short is refused. So only success may close it.
            writer = pa.ipc.new_file(run.input, first.schema)
            for batch in itertools.chain([first], batches):
                writer.write(batch)
            writer.close()
        run.end_input()
        reports = reports_in(run.output)
    return reports[0]


def _send_when_free(words: Sequence[str], rows: Iterable[pa.RecordBatch | pa.Table]) -> Report:
    """A compaction, or a sync of the whole lake, may hold the table for a while."""
    for pause in _PAUSES:
        try:
            return _send(words, rows)
        except Error as error:
            if error.exit_code != EXIT_BUSY:
                raise
            _log.warning("%s; trying again in %s s", error.message, pause)
            time.sleep(pause)
    return _send(words, rows)


def sink(
    table: str, mode: Mode = "append", *, key: str | Sequence[str] = (), **options: Option
) -> Callable[[DataFrame, int], None]:
    """A function for `foreachBatch` that commits each batch to `table` exactly once.

    "upsert" keeps the last row of each `key`, and "replace" swaps all rows for the batch's.
    `options` are those of `tarn sync`, such as `lake` and `partition_by`.
    """
    if mode not in ("append", "upsert", "replace"):
        raise ValueError(f"the mode is {mode!r}, and must be 'append', 'upsert' or 'replace'")
    if mode != "replace" and bool(key) != (mode == "upsert"):
        raise ValueError("the mode 'upsert' needs a key, and 'append' takes none")
    options |= {"as": table, "format": "arrow", "key": key, "replace": mode == "replace"}
    words = ["sync", "-", "--json", *option_words(options)]

    def write(frame: DataFrame, batch_id: int) -> None:
        place = [f"--batch-id=spark-{_query_id(frame)}", f"--batch-number={batch_id}"]
        with contextlib.closing(Batches(frame)) as batches:
            if batches.is_empty and mode != "replace":
                return
            rows = [frame.limit(0).toArrow()] if batches.is_empty else batches
            report = _send_when_free(words + place, rows)
        if notes := "; ".join(report["notes"]):
            _log.warning("table '%s': %s", table, notes)

    return write
