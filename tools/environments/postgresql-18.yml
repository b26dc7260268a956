# The newest PostgreSQL that tarn is tested with.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=18
