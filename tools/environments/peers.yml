# The programs that the benchmarks of database servers run beside tarn.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - duckdb-extension-postgres-scanner==1.5.5
      - duckdb-extension-mysql-scanner==1.5.5
      - connectorx==0.4.6
      - pyarrow==27.0.0
