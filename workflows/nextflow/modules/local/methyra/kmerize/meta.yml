name: methyra_kmerize
description: Write DNA as sentences of k-mers. ext.args gives -k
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
output:
  corpus:
    - - meta:
          type: map
          description: "As it came in"
      - "*.corpus.txt.gz":
          type: file
          description: "A sentence a line"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
