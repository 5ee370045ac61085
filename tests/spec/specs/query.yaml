database: sqlite:///shop.db
query: |
  SELECT * FROM orders
target: price
task: regression
validate: {data: later.csv}
