# Starts the game, and holds it to a budget. A crash, a script error or a freeze fails the test too.
clock: virtual                   # the same frames in every run
steps:
  - launch: {command: [godot3, "--path", "."], cwd: "${script_dir}/.."}
  - wait_for_window: {timeout: 60s}
  - wait: 1s

  - measure:
      as: play
      steps:
        - hold: {key: Right, duration: 2s}
  - screenshot: play.png
  - say: a frame takes ${play.frame_ms.median} ms, and the game uses ${play.memory_mb.peak} MB

  - assert: ${play.frame_ms.median < 20}
  - assert: ${play.memory_mb.end - play.memory_mb.start < 10}

# `gbscript explore` runs the steps above, and then plays on at random in search of faults.
explore:
  keys: [Left, Right, space]
  clicks: false
  goal: {log: "coins: 3"}        # a coin in the air can be reached
