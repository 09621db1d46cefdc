name: methyra_lmfinetune
description: Fine-tune a transformer on labelled windows
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample'], and optionally species and modification"
    - windows:
        type: file
        description: "Tables of windows"
        pattern: "*.tsv{,.gz}"
    - parent:
        type: file
        description: "The model to start from. cnn-train takes [] for none"
        pattern: "*.onnx"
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
