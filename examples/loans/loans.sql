CASE
  WHEN NULLIF("credit_score"::float8, 'NaN') IS NULL THEN 'refer'
  WHEN "credit_score"::float8 < 580 OR NULLIF("debt_ratio"::float8, 'NaN') >= 0.5 THEN 'decline'
  WHEN "income"::float8 < 30000 AND "homeowner"::text::boolean = FALSE THEN 'refer'
  WHEN NULLIF("amount"::float8, 'NaN') >= 25000
    AND "employment"::text COLLATE "C" IN ('none', 'self-employed') THEN 'refer'
  ELSE 'approve'
END
