vars: {k: a}
steps:
  - press: {key: ${k}}
