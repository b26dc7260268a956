"""Files as a source of the behaviour cases."""

import pyarrow as pa
import pyarrow.parquet as pq

from harness.one_table import OneTable

FILES = 3


class TableFiles(OneTable):
    """A case's database of one table, whose rows are dealt out to a few Parquet files."""

    def __init__(self, folder, name):
        self.folder = folder / name
        self.folder.mkdir(parents=True)
        self.address = str(self.folder)
        super().__init__()
        self.written = {}

    def publish(self):
        for file in range(FILES):
            names, rows = self.select(
                f'SELECT * FROM "{self.table}" WHERE rowid % {FILES} = {file}'
            )
            if (names, rows) != self.written.get(file):
                columns = [[row[i] for row in rows] for i in range(len(names))]
                pq.write_table(pa.table(columns, names), self.folder / f"{file}.parquet")
                self.written[file] = names, rows
