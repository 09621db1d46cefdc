name: methyra_saliency
description: Show how much each k-mer and position weighs in the predictions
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
    - models:
        type: file
        description: "Model files, or [] for the bundled model"
        pattern: "*.onnx"
output:
  saliency:
    - - meta:
          type: map
          description: "As it came in"
      - "*.saliency.tsv":
          type: file
          description: "The weights"
  plot:
    - - meta:
          type: map
          description: "As it came in"
      - "*.svg":
          type: file
          description: "Their plot"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
