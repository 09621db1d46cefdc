# methyra comes from the channel that you built it into: see docs/installing.md.
channels:
  - conda-forge
dependencies:
  - methyra =0.1.0
