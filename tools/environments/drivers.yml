# How the tests talk to database servers. Its Python must be that of test.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - psycopg=3
  - pymysql=1
