$schema: https://json-schema.org/draft/2020-12/schema
description: A row of the sample sheet
type: object
additionalProperties: false
required: [sample, genome]
properties:
  sample:
    description: The name of its folder of results
    type: string
    pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
  genome:
    description: FASTA, plain or gzipped
    type: string
  species:
    description: Needed unless the model knows only one
    type: string
  modification:
    description: 6mA, 4mC or 5hmC. Needed unless the model knows only one for the species
    type: string
  model:
    description: A model file, in place of the bundled one
    type: string
  calls:
    description: The sample's own calls, from which its model is then learnt
    type: string
dependentRequired:
  calls: [species, modification]
not:
  required: [model, calls]
