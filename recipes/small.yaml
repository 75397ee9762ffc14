# The bundled base `small`. See docs/training.md.
name: small
encoder: intfloat/e5-small-v2
precision: int8
names: type_names.yaml
training:
  rate: 1.5e-4
sources:
  # Each part of Few-NERD INTER labels its own third of the types. Those that are names are told
  # from those that are common terms, because the news and web sources label only the former.
  - {file: fewnerd/sentences.jsonl, where: {part: train}, sentences: 12000, marks: [names_a, terms_a]}
  - {file: fewnerd/sentences.jsonl, where: {part: dev}, sentences: 5500, marks: [names_b, terms_b]}
  - {file: fewnerd/sentences.jsonl, where: {part: test}, sentences: 6500, marks: [names_c, terms_c]}
  # From about line 1,690 on, this file's spans do not line up with its tokens.
  - {file: fewnerd_sup/sentences.jsonl, first: 1650, marks: [names_a, names_b, names_c, terms_a, terms_b, terms_c]}
  - {file: docred/sentences.jsonl, sentences: 6000, marks: [names_a, names_b, names_c, titles, numbers]}
  # Only linked mentions are labelled, so its O proves little about the other groups.
  - {file: multiconer2_en/sentences.jsonl, sentences: 12000, marks: [linked]}
  - {file: snips/sentences.jsonl, sentences: 5000, marks: [slots]}
  - {file: stackoverflow/sentences.jsonl, sentences: 3000, marks: [code]}
  - {file: uner_ewt/sentences.jsonl, sentences: 3000, marks: [plain_names]}
  - {file: btc/sentences.jsonl, sentences: 2500, marks: [plain_names]}
  - {file: bionlp13cg/sentences.jsonl, sentences: 2200, marks: [biology]}
  - {file: anem/sentences.jsonl, sentences: 600, marks: [anatomy]}
