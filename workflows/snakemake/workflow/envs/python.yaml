channels:
  - conda-forge
dependencies:
  - coreutils
  - matplotlib-base >=3.8
  - pandas >=2
  - scikit-learn >=1.5
  - umap-learn >=0.5
