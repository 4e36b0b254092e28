# Plays the example game from the picture alone: the beatmap goes to the game, and gbscript never reads it.
name: by-sight
vars:
  song: ${script_dir}/hard.beatmap
  keys: [d, f, j, k]

steps:
  - launch: ["${python}", "${script_dir}/game.py", --beatmap, "${song}", --hits, game.log, --score, score.json]
  - wait_for_window: Rhythm
  - calibrate_lanes: {count: "${len(keys)}", as: lanes}
  - play_lanes: {lanes: "${lanes}", keys: "${keys}", until: exit}
  - read_table: {path: "${out}/game.log", as: log}
  - set:
      notes: ${[row.judgment for row in log if row.judgment != 'STRAY']}
  - say: ${count(notes, 'PERFECT')} of ${len(notes)} notes PERFECT, ${len(log) - len(notes)} stray presses
  - assert: ${count(notes, 'MISS') <= 0.1 * len(notes)}
