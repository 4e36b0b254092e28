# An environment in YAML alone, around Fifteen from Simon Tatham's puzzle collection.
# The program logs nothing and animates its tiles, so the loop watches the picture, and the score is read from it.
gbscript: 1
name: fifteen
requires: {/usr/games/sgt-fifteen: sgt-puzzles}

vars:
  seed: 0
  size: 3x3
  max_turns: 60
  player: random

display: {size: 640x480}

steps:
  - launch:
      command: [/usr/games/sgt-fifteen, "${size}#${seed}"]
      env: {HOME: "${tmp}", NO_AT_BRIDGE: 1}   # none of the user's themes or settings
  - wait_for_window: {title: Fifteen, as: window}
  - move: [0, 0]

  - agent_loop:
      prompt: |
        Slide the tiles into order, row by row, with the gap at the bottom right. Each turn you get a screenshot
        and choose the direction in which a tile moves into the gap. End your reply with one of
        <action>up</action>, <action>down</action>, <action>left</action> and <action>right</action>.
      actions: {up: Up, down: Down, left: Left, right: Right}
      max_turns: ${max_turns}
      player: ${player}
      settle: {still: 200ms}   # longer than each blink of the flash that greets a solved puzzle
      observe:
        - ocr_read: {region: [0, "${window.h - 36}", "${window.w}", 36], as: status}
      done: ${"COMPLETED" in status}
      metrics:
        solved: ${"COMPLETED" in status}
      reward: ${solved * (1 - 0.5 * turns / max_turns) + 0.1 * format_reward}
