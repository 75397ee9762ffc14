# For benchmarks/episodes.py: a small model that has seen only the training part of Few-NERD INTER.
name: fewnerd-inter
encoder: intfloat/e5-small-v2
names: type_names.yaml
sources:
  - {file: fewnerd/sentences.jsonl, where: {part: train}, sentences: 12000}
