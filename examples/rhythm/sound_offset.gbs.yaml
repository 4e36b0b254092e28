# Measures how far the example game's sound is from its picture. Try it with --set planted_ms=40.
clock: virtual
sound: true
vars:
  song: ${script_dir}/easy.beatmap
  planted_ms: 0

steps:
  - read_table: {path: "${song}", columns: [target_ms, lane], as: notes}
  - launch: ["${python}", "${script_dir}/game.py", --beatmap, "${song}", --sound-offset, "${planted_ms}"]
  - wait_for_window: Rhythm
  - calibrate_lanes: {count: 4, as: lanes}

  # The picture sets the clock: each note crosses the line at its `target_ms`.
  - start_clock: {sync: {lanes: "${lanes}", notes: "${notes}"}}
  - wait: {at: 0s, duration: 8s}
  - set: {zero_ms: "${1000 * (elapsed() - 8)}"}

  - look: {sound: tick.wav, as: ticks}
  - set:
      heard: "${[{'target_ms': tick.at_ms - zero_ms} for tick in ticks]}"
      pairs: ${pair_up(notes, heard, near='target_ms')}
      gaps: ${[tick.target_ms - note.target_ms for note, tick in pairs if tick]}
  - assert: {that: "${len(gaps) >= 10}", message: "only ${len(gaps)} ticks were heard"}
  - set: {late_ms: "${round(median(gaps), 1)}"}
  - say: the sound is ${late_ms} ms behind the picture, by ${len(gaps)} ticks
