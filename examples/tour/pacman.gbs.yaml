# Holds a key in Debian's pacman until its score has risen, and reads the score.
name: tour-pacman
requires:
  pacman: pacman
  /usr/share/fonts/X11/misc/fonts.alias: xfonts-base
vars:
  window_manager: none
display:
  window_manager: ${window_manager}
steps:
  - launch: /usr/games/pacman
  - wait_for_window
  - ocr_find: {text: Score, as: heading}
  - set:
      below_heading: [0, "${heading.box[1] + heading.box[3]}", 120, "${heading.box[3] + 8}"]
  - hold:
      key: Left
      steps:
        - ocr_find: {regex: '0*(?P<points>[1-9]\d*)', region: "${below_heading}", as: score}
  - screenshot: playing.png
  - say: ${score.points} points
  - assert: ${score.points >= 10}
  # It looks at the keyboard only between moves, so a tap would be missed.
  - hold: {key: q, steps: [{wait_for_exit: {codes: 1}}]}
