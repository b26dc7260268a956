# How the tests drive Chromium. Its Python must be that of test.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - playwright==1.66.1
