channels:
  - conda-forge
dependencies:
  - methyra=0.1.0
