name: methyra_mutagenesis
description: Show how substitutions in windows, or variants in a genome, change the predictions
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample'], and optionally species and modification"
    - input:
        type: file
        description: "A genome, or a table of windows"
        pattern: "*"
    - vcf:
        type: file
        description: "Variants, or [] for a table of windows"
        pattern: "*.vcf{,.gz}"
    - models:
        type: file
        description: "Model files, or [] for the bundled model"
        pattern: "*.onnx"
output:
  effects:
    - - meta:
          type: map
          description: "As it came in"
      - "*.effects.tsv":
          type: file
          description: "The changes in probability"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
