name: methyra_cveval_search
description: Search the flags of the trainer that ext.args2 names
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
    - grid:
        type: file
        description: "JSON from the trainer's flags to their values"
        pattern: "*.json"
output:
  search:
    - - meta:
          type: map
          description: "As it came in"
      - "*.search.tsv":
          type: file
          description: "A row for each combination"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
