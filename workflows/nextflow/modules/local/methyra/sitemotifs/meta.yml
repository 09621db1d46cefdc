name: methyra_sitemotifs
description: Find the motifs around modified bases, in labels or in a model's calls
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
    - models:
        type: file
        description: "Model files, or [] for the bundled model"
        pattern: "*.onnx"
output:
  motifs:
    - - meta:
          type: map
          description: "As it came in"
      - "*.motifs.tsv":
          type: file
          description: "IUPAC motifs"
  plot:
    - - meta:
          type: map
          description: "As it came in"
      - "*.motifs.svg":
          type: file
          description: "Their logos"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
