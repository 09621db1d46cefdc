name: methyra_lmpretrain
description: Pretrain a transformer. ext.args gives --architecture
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample']"
    - corpus:
        type: file
        description: "A sentence a line"
        pattern: "*.txt{,.gz}"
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
