# `gbscript explore` finds the bug in this LÖVE game. With `--set mended=true` the game has none.
requires: {love: love}
clock: virtual
vars: {mended: false}
steps:
  - launch: {command: "love ${script_dir}/lantern", env: {MENDED: "${mended}"}}
  - wait_for_window: Lantern
