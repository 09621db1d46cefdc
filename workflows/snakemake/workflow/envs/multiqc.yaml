channels:
  - conda-forge
  - bioconda
dependencies:
  - multiqc >=1.25
