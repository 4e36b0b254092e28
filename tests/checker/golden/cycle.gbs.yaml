steps:
  - include: cycle_back.yaml
  - include: nowhere.yaml
