name: methyra_ensemblepredict
description: Predict modified sites in a genome, or in a table of windows
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample'], and optionally species and modification, and shard as I/N"
    - input:
        type: file
        description: "A genome, or a table of windows"
        pattern: "*"
    - models:
        type: file
        description: "Model files, or [] for the bundled model"
        pattern: "*.onnx"
output:
  predictions:
    - - meta:
          type: map
          description: "As it came in"
      - "*.tsv":
          type: file
          description: "Sites as BED6 plus the probability, or the table with its predictions"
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
