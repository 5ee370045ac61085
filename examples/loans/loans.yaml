# Recover a lending policy from its decisions. The data is synthetic: make_data.py writes it.
data: applications.csv
target: decision
columns:
  application_id: ignore
outputs:
  - loans.rules
  - loans.py
  - loans.md
  - {path: loans.sql, dialect: postgres}
