steps:
  - press: {key: a
  - wait: 1s
