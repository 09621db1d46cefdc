name: methyra_multiqcsection
description: Turn summaries, or a table of metrics, into MultiQC custom content
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample']"
    - summaries:
        type: file
        description: "The summaries of one run, or a table of metrics"
        pattern: "*.{json,tsv}"
output:
  section:
    - - meta:
          type: map
          description: "As it came in"
      - "*.section_mqc.json":
          type: file
          description: "For MultiQC"
  versions:
    - versions.yml:
        type: file
        description: "The version of Methyra"
