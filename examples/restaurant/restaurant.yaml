# Should we wait for a table? The twelve examples of Russell and Norvig,
# "Artificial Intelligence: A Modern Approach".
name: restaurant
target: WillWait
columns:
  Pat: {values: [None, Some, Full]}
  Type: {values: [French, Italian, Thai, Burger]}
  WillWait: {values: [Yes, No]}
rows:
  - [Alt, Bar, Fri, Hun, Pat,  Price, Rain, Res, Type,    Est,   WillWait]
  - [Yes, No,  No,  Yes, Some, $$$,   No,   Yes, French,  0-10,  Yes]
  - [Yes, No,  No,  Yes, Full, $,     No,   No,  Thai,    30-60, No]
  - [No,  Yes, No,  No,  Some, $,     No,   No,  Burger,  0-10,  Yes]
  - [Yes, No,  Yes, Yes, Full, $,     Yes,  No,  Thai,    10-30, Yes]
  - [Yes, No,  Yes, No,  Full, $$$,   No,   Yes, French,  ">60", No]
  - [No,  Yes, No,  Yes, Some, $$,    Yes,  Yes, Italian, 0-10,  Yes]
  - [No,  Yes, No,  No,  None, $,     Yes,  No,  Burger,  0-10,  No]
  - [No,  No,  No,  Yes, Some, $$,    Yes,  Yes, Thai,    0-10,  Yes]
  - [No,  Yes, Yes, No,  Full, $,     Yes,  No,  Burger,  ">60", No]
  - [Yes, Yes, Yes, Yes, Full, $$$,   No,   Yes, Italian, 10-30, No]
  - [No,  No,  No,  No,  None, $,     No,   No,  Thai,    0-10,  No]
  - [Yes, Yes, Yes, Yes, Full, $,     No,   No,  Burger,  30-60, Yes]
learn:
  method: id3
outputs:
  - restaurant.rules
  - restaurant.py
  - restaurant.md
  - {path: restaurant.sql, dialect: sqlite}
