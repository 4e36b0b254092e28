# Wins GNOME Mines by reading the colours of its board. `--set size=large` plays 30x16 with 99 mines.
gbscript: 1
uses: ../examples/mines/solver.py
requires: {gnome-mines: gnome-mines}
vars:
  size: small
  mines: "${{'small': 10, 'medium': 40, 'large': 99}[size]}"
timeout: 10m

define:
  look_away:                       # the pointer tints the cell that it is on
    - move: [0, 0]
    - wait_until_still: {region: "${grid.region}", duration: 100ms}
  play_one_game:
    - repeat:
        times: 1000
        until: ${not moves}
        steps:
          - look_away
          - read_grid:
              region: ${grid.region}
              rows: ${grid.rows}
              columns: ${grid.columns}
              cells: {hidden: {color: "#babdb6"}, mine: {color: "#888a85"},
                      0: {color: "#dededc"}, 1: {color: "#ddfac3"}, 2: {color: "#ecedbf"},
                      3: {color: "#eddab4"}, 4: {color: "#edc38a"}, 5: {color: "#f7a1a2"},
                      6: {color: "#fea785"}, 7: {color: "#ff7d60"}, 8: {color: "#ff323c"}}
              as: board
          - set: {moves: "${cells_to_open(board, mines)}"}
          - for_each: {in: "${moves}", steps: [{click: {point: "${item}", hold: 5ms}}]}

steps:
  - launch: {command: gnome-mines, env: {GSETTINGS_BACKEND: memory, NO_AT_BRIDGE: 1}}
  - wait_for_window: Mines
  - resize_window: [1100, 620]     # or the large board would scroll
  - click: {text: "${mines} mines"}
  - move: [0, 0]
  - wait_for: {text: Change Difficulty}
  - wait_until_still
  - look: {color: "#babdb6", tolerance: 0, min_area: 100, as: hidden_cells}
  - set: {grid: "${grid_around(hidden_cells)}"}

  - repeat:                        # a forced guess can lose a game, and then another begins
      times: 50
      until: ${ending.name == 'won'}
      steps:
        - play_one_game
        - wait_for: {any: {won: {window: Congratulations!}, lost: {text: Play Again}}, as: ending}
        - screenshot: {path: "lost${index}.png", if: "${ending.name == 'lost'}"}
        - click: {point: "${ending}", if: "${ending.name == 'lost'}"}
        - wait_for: {text: Play Again, gone: true, if: "${ending.name == 'lost'}"}

  - wait_for_window: Congratulations!
  - ocr_find: Congratulations
  - screenshot: {path: won.png, screen: true}
