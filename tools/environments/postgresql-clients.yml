# Clients that the tests point at tarn's PostgreSQL port, beside psql and psycopg.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - php=8.5
  - openjdk=21
  - maven=3.9
  - python=3.13
  - asyncpg=0.31
