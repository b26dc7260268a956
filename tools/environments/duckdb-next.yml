# The newest DuckDB, a second peer for the query benchmarks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - duckdb-cli==2.0.1
