# Finishes SuperTux's first level, "Welcome to Antarctica", by playing a fixed route on the virtual clock.
gbscript: 1
requires: {supertux2: supertux}
clock: virtual
vars:
  level: /usr/share/games/supertux2/levels/world1/welcome_antarctica.stl
  route: ${script_dir}/../examples/supertux/route.csv
  score_sheet: [170, 140, 240, 130]
  pad: false                       # true plays with a gamepad alone
  controls: "${{'Right': 'pad:dpright', 'Left': 'pad:dpleft', 'space': 'pad:a'} if pad else {}}"
gamepads: ${int(pad)}

steps:
  - read_table: {path: "${route}", as: presses}
  - launch:
      command: [supertux2, --renderer, sdl, --geometry, 640x480, --window, --disable-sound, --disable-music, "${level}"]
      env: {LC_ALL: C}             # the game's words in English
  - wait_for_window: SuperTux
  - wait_for: {text: Welcome to}    # the level's title card
  - press: ${get(controls, 'space', 'space')}

  # The route counts from the level's first frame, however long the game took to get there.
  - each_frame:
      until: {color: "#000000", tolerance: 0, region: [0, 0, 640, 40], gone: true}
      timeout: 5s
  - for_each:
      in: ${presses}
      steps:
        - press_at: {at: "${item.at_ms}ms", key: "${get(controls, item.key, item.key)}", hold: "${item.hold_ms}ms"}

  # The score sheet shows only past the goal.
  - wait_for: {text: Secrets, region: "${score_sheet}", timeout: 1s}
  - ocr_find: {regex: 'Time (?P<time>[\d:.]+)', region: "${score_sheet}", timeout: 1s, as: score}
  - screenshot: finished.png
