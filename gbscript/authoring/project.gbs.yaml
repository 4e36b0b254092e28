# Starts the game, and holds it to a budget. A crash, a script error or a freeze fails the test too.
clock: virtual                   # the same frames in every run
display: {size: 1920x1080}
steps:
  - launch: LAUNCH
  - wait_for_window: {timeout: 60s}
  - wait: 1s
  # Steps that lead from the title screen into play go here, such as `- click: {text: New game}`.

  - measure:
      as: play
      steps:
        - hold: {key: Right, duration: 2s}
  - screenshot: play.png
  - say: a frame takes ${play.frame_ms.median} ms, and the game uses ${play.memory_mb.peak} MB

  # These are loose. Set them a little above what the game needs now.
  - assert: ${play.frames == 0 or play.frame_ms.median < 250}
  - assert: ${play.memory_mb.end - play.memory_mb.start < 100}

# `gbscript explore` runs the steps above, and then plays on at random in search of faults.
explore:
  # With no list it tries the keys that games commonly use. A list of all the game's keys finds more in less time.
  # keys: [Left, Right, Up, Down, space, Return, Escape]
  clicks: true
