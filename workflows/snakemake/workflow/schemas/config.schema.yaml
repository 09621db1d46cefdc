$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's configuration
type: object
additionalProperties: false
$defs:
  flags: {type: array, items: {type: [string, number]}}
  counts: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 1}}
properties:
  samples:
    description: The sample sheet, which the target all needs
    type: string
  data:
    description: The folder of public data, laid out as docs/data.md says
    type: string
    default: data
  scan:
    type: object
    default: {}
    additionalProperties: false
    properties:
      shards: {description: The jobs for each genome, type: integer, minimum: 1, default: 1}
      flags: {description: For ensemble-predict, $ref: "#/$defs/flags", default: []}
  learn:
    type: object
    default: {}
    additionalProperties: false
    properties:
      window_flags: {description: For site-windows, $ref: "#/$defs/flags", default: []}
      train_flags: {description: For cnn-train, $ref: "#/$defs/flags", default: []}
  fourmcnlp:
    type: object
    default: {}
    additionalProperties: false
    properties:
      k: {description: The lengths of the words, $ref: "#/$defs/counts", default: [2, 3, 4]}
      folds: {description: The numbers of folds, $ref: "#/$defs/counts", default: [3, 5, 10]}
      train_flags: {description: For cnn-train, $ref: "#/$defs/flags", default: []}
  mulan:
    type: object
    default: {}
    additionalProperties: false
    properties:
      families:
        type: array
        minItems: 1
        uniqueItems: true
        items: {enum: [bert, distilbert, albert, xlnet, electra]}
        default: [bert, distilbert, albert, xlnet, electra]
      size: {description: "paper also takes its 6-mers, sentences and epochs", enum: [tiny, paper], default: tiny}
      train_flags: {description: For lm-pretrain and lm-finetune, $ref: "#/$defs/flags", default: []}
  bundled:
    type: object
    default: {}
    additionalProperties: false
    properties:
      epochs: {description: "In place of the recipe's own, for a quick trial", type: integer, minimum: 1}
