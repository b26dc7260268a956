# The program tests, and the outside readers that they hold a lake against.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - time=1
  - pip
  - pip:
      - pytest==9.2.0
      - pytest-xdist==3.9.0
      - duckdb==1.5.5
      - duckdb-extension-ducklake==1.5.5
      - duckdb-extension-sqlite-scanner==1.5.5
      - polars==2.2.0
      - pyarrow==27.0.0
