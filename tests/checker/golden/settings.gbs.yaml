gbscript: 2
display: {size: huge, layuot: de}
timeout: 60
uses: [absent.py]
vars: {out: x, early: "${late}", late: 1}
steps:
  - for_each:
      in: [1, 2]
      as: n
      steps:
        - say: ${n}
  - say: ${n}
