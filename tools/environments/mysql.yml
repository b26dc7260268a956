# The MySQL server of the tests and benchmarks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mysql-server=9.6
