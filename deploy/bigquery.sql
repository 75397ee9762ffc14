-- External tables over an output folder. Replace DATASET and OUTPUT, as docs/dataflow.md shows.
-- Add a STRING column to documents for each --keep-field, and `text` for --keep-text.

CREATE OR REPLACE EXTERNAL TABLE `DATASET.entities` (
  doc_id STRING,
  source STRING,
  start_char INT64,
  end_char INT64,
  text STRING,
  type STRING,
  score FLOAT64,
  sentence_index INT64,
  sentence_start_char INT64,
  sentence STRING,
  model STRING,
  run_id STRING
) OPTIONS (format = 'PARQUET', uris = ['OUTPUT/entities/*.parquet']);

CREATE OR REPLACE EXTERNAL TABLE `DATASET.documents` (
  doc_id STRING,
  source STRING,
  n_chars INT64,
  n_sentences INT64,
  n_entities INT64,
  model STRING,
  run_id STRING,
  tagged_at TIMESTAMP
) OPTIONS (format = 'PARQUET', uris = ['OUTPUT/documents/*.parquet']);

CREATE OR REPLACE EXTERNAL TABLE `DATASET.errors` (
  source STRING,
  doc_id STRING,
  stage STRING,
  reason STRING,
  message STRING,
  run_id STRING
) OPTIONS (format = 'PARQUET', uris = ['OUTPUT/errors/*.parquet']);
