name: methyra_cveval_split
description: Split windows into folds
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
output:
  folds:
    - - meta:
          type: map
          description: "As it came in"
      - "*.folds.tsv":
          type: file
          description: "The table with a fold column"
  training:
    - - meta:
          type: map
          description: "As it came in"
      - "*.train.tsv":
          type: file
          description: "The windows outside each fold"
  test:
    - - meta:
          type: map
          description: "As it came in"
      - "*.test.tsv":
          type: file
          description: "The windows of each fold"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
