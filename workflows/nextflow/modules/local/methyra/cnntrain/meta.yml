name: methyra_cnntrain
description: Train a convolutional network on labelled windows
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample']"
    - windows:
        type: file
        description: "Tables of windows"
        pattern: "*.tsv{,.gz}"
    - parent:
        type: file
        description: "The model to start from. cnn-train takes [] for none"
        pattern: "*.onnx"
    - teachers:
        type: file
        description: "The models to distil, or []"
        pattern: "*.onnx"
    - embeddings:
        type: file
        description: "Word vectors for 4mcnlp, or []"
        pattern: "*.txt"
output:
  model:
    - - meta:
          type: map
          description: "As it came in"
      - "*.onnx":
          type: file
          description: "The model"
  summary:
    - - meta:
          type: map
          description: "As it came in"
      - "*.summary.json":
          type: file
          description: "The summary of the run"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
