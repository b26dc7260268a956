# The formatters and linters.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - clang-tools=22.1
  - clang-22=22.1 # For its own headers, such as stddef.h.
  - shellcheck=0.11
  - ruff=0.16
  - pip
  - pip:
      - mypy==2.5.0
