# Recorded play. Each input and baseline has its instant of game time, so it plays the same game again.
clock: {virtual: true, seed: 0}
steps:
  - launch: {command: [godot3, "--path", "."], cwd: "${script_dir}/.."}
  - wait_for_window: {timeout: 60s}
  - move: {at: 1ms, point: [240, 135]}
  - press_at: {at: 441ms, key: Right, hold: 3492ms}
  - press_at: {at: 821ms, key: space, hold: 148ms}
  - press_at: {at: 1937ms, key: space, hold: 96ms}
  - assert_screen: {at: 5452ms, path: baselines/test_play-1.png}
