# `gbscript run` runs this file, `gbscript check` finds its errors, and `gbscript steps` lists what it can do.
name: starter
vars:
  player: Ada                    # change it for one run with --set player=Grace

steps:
  # Start a program on a private display. Put your own game's command and title here.
  - launch: {command: "${python} -m gbscript.authoring.practice", log: game.log}
  - wait_for_window: Practice

  # Act. A step waits for what it aims at, so there is nothing to sleep for.
  # `gbscript inspect FILE --line N` shows the window at any line, with steps to paste.
  - click: {text: Start}
  - ocr_find: Type your name
  - type: ${player}

  # Steps with `at` make a timeline, which is played to the millisecond.
  - press_at: {at: 250ms, key: enter}

  # Check the screen and the log, and keep a picture in the results folder.
  - ocr_find: {text: Hello, as: greeting}
  - assert_log: greeted ${player}
  - screenshot: greeting.png
  - say: the window says "${greeting.text}" at ${greeting.x}, ${greeting.y}
