# The bundled base `large`: a low-rank difference over roberta-base. small.yaml explains the sources.
name: large
encoder: FacebookAI/roberta-base
low_rank: 32
precision: float16
names: type_names.yaml
design:
  capitalisation: false
training:
  batch_pieces: 640
  rate: 6.0e-4
  with_examples: 0.12
  checkpoint_steps: 100
adaptation:
  rate: 3.5e-5
  margin: 0
  partner: small
sources:
  - {file: fewnerd/sentences.jsonl, where: {part: train}, sentences: 4800, marks: [names_a, terms_a]}
  - {file: fewnerd/sentences.jsonl, where: {part: dev}, sentences: 2000, marks: [names_b, terms_b]}
  - {file: fewnerd/sentences.jsonl, where: {part: test}, sentences: 2400, marks: [names_c, terms_c]}
  - {file: fewnerd_sup/sentences.jsonl, first: 1650, sentences: 1200, marks: [names_a, names_b, names_c, terms_a, terms_b, terms_c]}
  - {file: docred/sentences.jsonl, sentences: 2200, marks: [names_a, names_b, names_c, titles, numbers]}
  - {file: multiconer2_en/sentences.jsonl, sentences: 4200, marks: [linked]}
  - {file: snips/sentences.jsonl, sentences: 2400, marks: [slots]}
  - {file: stackoverflow/sentences.jsonl, sentences: 1000, marks: [code]}
  - {file: uner_ewt/sentences.jsonl, sentences: 1200, marks: [plain_names]}
  - {file: btc/sentences.jsonl, sentences: 1000, marks: [plain_names]}
  - {file: bionlp13cg/sentences.jsonl, sentences: 1000, marks: [biology]}
  - {file: anem/sentences.jsonl, sentences: 200, marks: [anatomy]}
