"""Full-context labels, and the question sets that other toolkits ask of them.

- Writing labels: `contexts` fills the fields, and `write_labels` saves them.
- Writing questions: `symbols` spells the phones, `patterns` finds a wildcard pattern for each
  field, and `toolkits` writes each toolkit's files.
- Reading another tool's files: `question_file` and `label_files` read them, `dialects` says what
  a pattern means to each tool, `match` answers the questions, and `audit` finds their faults.
"""
