name: methyra_sitewindows
description: Cut labelled windows from a strain's own calls
keywords: [methylation, 6mA, 4mC, 5hmC]
tools:
  - methyra:
      description: Predicts DNA modification sites from sequence
      licence: [MIT]
input:
  - - meta:
        type: map
        description: "[id: 'sample'], and optionally species and modification"
    - genome:
        type: file
        description: "FASTA, plain or gzipped"
        pattern: "*.{fa,fasta,fna}{,.gz}"
    - calls:
        type: file
        description: "bedMethyl, GFF3 or BED"
        pattern: "*.{bed,gff,gff3}{,.gz}"
output:
  windows:
    - - meta:
          type: map
          description: "As it came in"
      - "*.windows.tsv.gz":
          type: file
          description: "Labelled windows"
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
