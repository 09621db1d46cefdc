name: methyra_cveval_score
description: Score labelled predictions
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample']"
    - predictions:
        type: file
        description: "Labelled predictions"
        pattern: "*.tsv{,.gz}"
output:
  metrics:
    - - meta:
          type: map
          description: "As it came in"
      - "*.metrics.tsv":
          type: file
          description: "A row for each modification and species"
  plot:
    - - meta:
          type: map
          description: "As it came in"
      - "*.svg":
          type: file
          description: "ROC, precision-recall and calibration curves"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
