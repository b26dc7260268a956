# What runs the packages of the *.npm files.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=24
