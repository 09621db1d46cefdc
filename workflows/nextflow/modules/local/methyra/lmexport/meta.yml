name: methyra_lmexport
description: Write a transformer as a Hugging Face folder
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample']"
    - model:
        type: file
        description: "A transformer"
        pattern: "*.onnx"
output:
  folder:
    - - meta:
          type: map
          description: "As it came in"
      - "*.hf":
          type: directory
          description: "The network and its tokenizer"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
