# Plays Quadrapassel, GNOME's falling blocks, until its own counter shows 40 lines. `--set lines=` asks for more.
gbscript: 1
uses: ../examples/quadrapassel/solver.py
requires: {quadrapassel: quadrapassel}
vars:
  lines: 40

define:
  read_well:                       # full lines take a moment to fade, so this waits for the stack that is due
    args: [stack]
    steps:
      - each_frame:
          until: ${next_piece_shows(well, stack)}
          duration: 2s             # after a drop that went astray, play goes on from what shows
          steps:
            - read_grid: {region: "${empty_well}", rows: 20, columns: 10,
                          cells: {empty: {color: "#000000"}}, else: block, as: well}
    gives: ${well}

steps:
  - launch: {command: quadrapassel, env: {GSETTINGS_BACKEND: memory, NO_AT_BRIDGE: 1}}
  - wait_for_window: Quadrapassel
  - ocr_find: {text: Lines, as: label}
  - click: {color: "#eeeeec", tolerance: 0, min_area: 500}              # the triangle on the start button
  - wait_for: {color: "#000000", tolerance: 0, min_area: 50000, as: empty_well}
  - set:
      counter: ${[label.x - 40, label.y + 12, 80, 40]}
      drop: {stack: []}
      cleared: 0

  - repeat:
      times: ${lines * 4 + 50}     # a line takes two and a half pieces
      until: ${shown and shown.lines >= lines}
      steps:
        - read_well: {stack: "${drop.stack}", as: well}
        - set: {drop: "${best_drop(well)}"}
        - assert: {that: "${drop != null}", message: "no piece is falling, so the game is over"}
        - for_each: {in: "${drop.keys}", steps: [{press: {key: "${item}", hold: 2ms}}]}
        - set: {cleared: "${cleared + drop.lines}"}                     # the game's counter has to agree
        - ocr_find: {regex: '^(?P<lines>\d+)$', region: "${counter}", as: shown, if: "${cleared >= lines}"}

  - say: the game counts ${shown.lines} lines
  - screenshot: lines.png
