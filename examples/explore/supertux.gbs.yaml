# `gbscript explore examples/explore/supertux.gbs.yaml --for 1h --jobs 2` finds a way through SuperTux's first level.
requires: {supertux2: supertux}
clock: virtual
display: {size: 640x480}
vars:
  level: /usr/share/games/supertux2/levels/world1/welcome_antarctica.stl
steps:
  - launch:
      command: [supertux2, --renderer, sdl, --geometry, 640x480, --window, --disable-sound, --disable-music, "${level}"]
      env: {LC_ALL: C}              # the game's words in English
  - wait_for_window: SuperTux
  - wait_for: {text: Welcome to}    # the level's title card
  - press: space
  - wait: 1s
explore:
  keys: [Left, Right, space]
  clicks: false
  goal: {text: Secrets, region: [170, 140, 240, 130]}   # the score sheet shows only past the goal
