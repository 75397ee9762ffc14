# DualEnc++ as printed, on the training part of Few-NERD INTER.
# It needs a GPU to finish in reasonable time.
name: dualenc-paper
encoder: google-bert/bert-base-cased
names: type_names.yaml
design:
  methods: [dualenc]
  encoders: 2
  tags: IO
  similarity: dot
  name_pooling: cls
  capitalisation: false
  bcrf: true # false: the ablation without the bilinear-transition CRF
  support_examples: 5 # 0: the ablation without support examples
training:
  epochs: 3
  rate: 1.0e-5
  head_rate: 1.0e-5
  dropout: 0.1
  lower_case: 0
  labels_per_batch: 100 # all of them
  drop_labels: 0
  with_examples: 1
adaptation:
  rate: 1.0e-5
  head_rate: 1.0e-5
  epochs: 100
  max_steps: 10000
  patience: [100, 100]
  decay: false
  margin: 0
  outside_penalty: 0
  choose_threshold: false
sources:
  - {file: fewnerd/sentences.jsonl, where: {part: train}}
