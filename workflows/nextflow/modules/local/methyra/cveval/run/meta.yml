name: methyra_cveval_run
description: Cross-validate the trainer that ext.args2 names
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
  predictions:
    - - meta:
          type: map
          description: "As it came in"
      - "*.predictions.tsv":
          type: file
          description: "Out-of-fold predictions"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
