context:
  version: 0.1.0

package:
  name: methyra
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: win
  script:
    # The licences of the crates that are linked in.
    - cargo vendor --locked --quiet vendor && find vendor -maxdepth 2 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec tail -n +1 {} + > THIRDPARTY.txt
    - cargo install --locked --no-track --path . --root "$PREFIX"
    - for tool in crates/cli/src/bin/*; do "$PREFIX/bin/$(basename "$tool" .rs)" --install-help "$PREFIX"; done

requirements:
  build:
    - ${{ compiler('rust') }}
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
  run:
    # Loaded at run time from ../lib, so either its CPU or its CUDA build will do.
    - onnxruntime-cpp >=1.22
  run_exports:
    - ${{ pin_subpackage('methyra', upper_bound='x.x') }}

tests:
  - package_contents:
      files:
        - share/man/man1/ensemble-predict.1
        - share/bash-completion/completions/ensemble-predict.bash
  - files:
      source:
        - test-data/genome.fa
    script:
      - ensemble-predict test-data/genome.fa --species S.cerevisiae --modification 6mA --engine onnx -o sites.bed
      - test -s sites.bed

about:
  summary: Predict DNA modification sites (6mA, 4mC, 5hmC) from sequence
  license: MIT
  license_family: MIT
  license_file:
    - LICENSE
    - THIRDPARTY.txt

extra:
  additional-platforms:
    - linux-aarch64
    - osx-arm64
