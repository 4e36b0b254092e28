# Plays two songs unattended. Where the lanes are, and when each song began, come from the picture alone.
gbscript: 1
uses: ../examples/rhythm/tables.py
vars:
  game: ${script_dir}/../examples/rhythm/game.py
  easy: ${script_dir}/../examples/rhythm/easy.beatmap
  medium: ${script_dir}/../examples/rhythm/medium.beatmap
  keys: [d, f, j, k]
define:
  view:
    args: [name, ms]
    steps: [{screenshot: {at: "${ms}ms", path: "view_game_${name}.png", compression: 0}}]
  play:
    args: [song, beatmap]
    steps:
      - read_table: {path: "${beatmap}", columns: [target_ms, lane], min_rows: 1, as: rows,
                     require: "${row.lane in range(len(keys)) and row.target_ms >= 0}"}
      - set: {notes: "${schedule(rows, keys)}", first: "${song == 'easy'}"}
      - write: {path: "schedule_${song}.csv", csv: "${notes}"}
      - launch: ${python} ${game} --beatmap ${beatmap} --title "Rhythm ${song}"
          --hits game_${song}.log --score score_${song}.json
      - wait_for_window: Rhythm ${song}
      - calibrate_lanes: {count: "${len(keys)}", save: "${'screen_calibration.json' if first else null}", as: lanes}
      - screenshot: {if: "${first}", path: view_game_start.png, compression: 0}
      - start_clock:
          sync: {lanes: "${lanes}", notes: "${notes}"}   # the notes are already falling
          max_skipped: ${len(notes)}                     # a press that comes too late is a miss, which `check` counts
          as: clock
      - for_each: {in: "${notes}", steps: [{press_at: {at: "${item.target_ms}ms", key: "${item.key}"}}]}
      - for_each:
          in: ${[1, 2, 3] if first else []}
          steps: [{view: {name: "step${item}", ms: "${notes[len(notes) * item // 4].target_ms + 80}"}}]
      - view: {name: "final_${song}", ms: "${notes[-1].target_ms + 500}"}
      - wait_for_exit
      - assert_log: {path: "game_${song}.log", regex: PERFECT|GREAT|GOOD|BAD}
      - read_table: {path: "${out}/game_${song}.log", as: log,
                     columns: [t_ms, target_lane, key_lane, delta_ms, judgment, score]}
      - write: {path: "hits_${song}.csv", csv: "${outcomes(notes, log)}"}
    gives: {name: "${song}", total: "${len(notes)}", hits: "${hits(log)}", lanes: "${lanes}", clock: "${clock}"}
  check:
    args: [song, floor]
    steps:
      - assert: {that: "${len(song.hits) >= floor * song.total}",
                 message: "${song.name} hit ${len(song.hits)} of ${song.total} notes, under ${format(floor, '.0%')}"}
      - ocr_find: {image: "${out}/view_game_final_${song.name}.png", regex: '\d[\d.]*', whole: false}   # any figure
steps:
  - play: {song: easy, beatmap: "${easy}", as: easy_result}
  - play: {song: medium, beatmap: "${medium}", as: medium_result}
  - copy: ../examples/rhythm/inject_loop.py
  - write: {path: summary.md, template: ../examples/rhythm/summary.md.j2}
  - check: {song: "${easy_result}", floor: 0.9}     # last, so that a poor run still leaves all its evidence
  - check: {song: "${medium_result}", floor: 0.75}
