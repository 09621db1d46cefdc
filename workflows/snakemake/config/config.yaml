# workflow/schemas/config.schema.yaml has every key, with its default.
samples: config/samples.tsv

scan:
  shards: 4
  flags: []

learn:
  window_flags: []
  train_flags: []

# For the targets fourmcnlp, mulan and bundled: the folder of public data.
data: data
