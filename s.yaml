data:
  url: sqlite:///d.db
  query: "select [a--b] as x, y from t"
target: y
learn: {method: tree}
