# The benchmarks, and the newest DuckDB whose SQLite scanner is a package.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - time=1
  - pip
  - pip:
      - duckdb-cli==1.5.5
      - duckdb-extension-sqlite-scanner==1.5.5
