# What runs the Kafka broker of the tests and benchmarks, and their client. kafka.pom has the broker.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21
  - maven=3.9
  - python=3.13
  - pip
  - pip:
      - confluent-kafka==2.16.1
      - duckdb==1.5.5
      - pyarrow==27.0.0
