# TadNER as printed and as its authors ran it, on the training part of Few-NERD INTER.
# It needs a GPU to finish in reasonable time.
name: tadner-paper
encoder: google-bert/bert-base-uncased
names: type_names.yaml
design:
  methods: [tadner]
  encoders: 2
  tags: IO
  similarity: dot
  name_pooling: cls
  layers_averaged: 4
  capitalisation: false
  span_filter: true # false: the ablation without the filter
  type_names: true # false: the ablation without type names
training:
  batch_pieces: 2048 # about 64 sentences
  rate: 3.0e-5
  head_rate: 3.0e-5
  warmup: 0.01
  dropout: 0.2
  lower_case: 0
  span_weight: 1
  contrastive_weight: 1
adaptation:
  rate: 3.0e-5
  head_rate: 3.0e-5
  label_rate: 0
  batch_pieces: 100000 # the whole support set
  steps: 100
  max_steps: 100
  warmup: 0
  decay: false
  label_loss_scale: 1
  support_share: 0.5
  filter_margin: 0
  encode_names_again: true
  outside_penalty: 0
  choose_threshold: false
sources:
  - {file: fewnerd/sentences.jsonl, where: {part: train}}
