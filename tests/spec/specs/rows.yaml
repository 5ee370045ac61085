target: Wait
rows:
  - [Patrons, Estimate, Wait]
  - [None, 0-10, No]
  - [Full, ">60", Yes]
  - [Some, "", Yes]
learn: {costs: balanced}
validate: none
