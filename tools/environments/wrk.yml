# The load generator of the HTTP benchmark.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - wrk=4.2
