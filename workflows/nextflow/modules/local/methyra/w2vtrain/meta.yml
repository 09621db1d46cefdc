name: methyra_w2vtrain
description: Train word2vec vectors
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
  vectors:
    - - meta:
          type: map
          description: "As it came in"
      - "*.vectors.txt":
          type: file
          description: "word2vec's text format"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
