# GNOME Mines for agents: a screenshot goes out, <action>click 120 85</action> comes back.
#   gbscript run mines-agent            one game by the bundled player
#   gbscript eval mines-agent -n 20     its scores; add --model and --base-url for a model's
gbscript: 1
uses: ../examples/mines/solver.py
requires: {gnome-mines: gnome-mines}
clock: virtual                          # so the seed decides where the mines lie
display: {size: 800x600}

vars:
  seed: 0
  max_turns: 60
  coordinates: pixels                   # or 0-1000
  player: ../examples/mines/player.py   # or random, or a list such as [click 60 90]

steps:
  - launch: {command: gnome-mines --small, env: {GSETTINGS_BACKEND: memory, NO_AT_BRIDGE: 1}}
  - wait_for_window: Mines
  - move: [0, 0]                        # the pointer tints the cell that it is on
  - wait: 1s
  - look: {color: "#babdb6", tolerance: 0, min_area: 100, as: hidden_cells}
  - assert: {that: "${len(hidden_cells) == 64}", message: the board must show 64 grey cells}
  - set:
      grid: ${grid_around(hidden_cells)}
      left: ${grid.region[0]}
      top: ${grid.region[1]}

  - agent_loop:
      prompt: |
        This is Minesweeper, with 10 mines among 8 by 8 cells. Each turn you get a screenshot and click one dark grey
        cell to open it. A number tells how many of the eight cells around it hold a mine. Open every cell that has
        no mine to win. Opening a mine ends the game.
      actions:
        click:
          args: {x: int, y: int}
          steps:                        # a click beside the board could close the game or choose an easier one
            - click:
                point: ["${x}", "${y}"]
                if: ${0 <= x - left < grid.region[2] and 0 <= y - top < grid.region[3]}
            - move: [0, 0]
      coordinates: ${coordinates}
      turn_time: 500ms
      max_turns: ${max_turns}
      player: ${player}

      observe:
        - look: {window: Congratulations!, as: congratulations}
        - read_grid:
            region: ${grid.region}
            rows: 8
            columns: 8
            cells: {hidden: {color: "#babdb6"}, mine: {color: "#888a85"}}
            as: board
        - set:
            cells: ${[cell.name for cell in board.cells]}
            lost: ${"mine" in cells}    # a lost game shows all its mines
      done: ${congratulations or lost}
      metrics:
        win: ${bool(congratulations)}
        opened: ${1 if win else ((54 if lost else 64) - count(cells, "hidden")) / 54}
      reward: ${win + opened}
