# For --device cuda in prediction. Add the channel that you built methyra into: see docs/installing.md.
name: methyra-cuda
channels:
  - conda-forge
dependencies:
  - methyra =0.1.0
  - onnxruntime-cpp >=1.22 *cuda*
