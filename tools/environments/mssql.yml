# How the tests talk to the SQL Server that TARN_TEST_MSSQL names. Its Python is that of test.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pymssql=2
