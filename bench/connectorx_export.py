"""ConnectorX as a peer: URL FOLDER KEY,... QUERY... It runs the queries side by side."""

import importlib
import sys

# These are in the peers' environment alone.
connectorx, dataset = map(importlib.import_module, ["connectorx", "pyarrow.dataset"])

url, folder, keys, *queries = sys.argv[1:]
parquet = dataset.ParquetFileFormat()
dataset.write_dataset(
    connectorx.read_sql(url, queries, return_type="arrow"),
    folder,
    format=parquet,
    file_options=parquet.make_write_options(compression="zstd", compression_level=1),
    partitioning=keys.split(","),
    partitioning_flavor="hive",
    min_rows_per_group=1 << 20,
)
