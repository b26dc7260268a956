# The sqlite3 shell. It pins its own libsqlite, so it cannot share the build's environment.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - sqlite=3.53
