vars: {keys: [d, f, j, k]}
steps:
  - read_table: {path: lanes.csv, columns: [target_ms, lane], as: notes}
  - for_each:
      in: ${notes}
      as: note
      steps:
        - press_at:
            at: ${note.target_ms}ms
            key: ${keys[note.lane]}
  - read_table: {path: lanes.csv, columns: [target_ms, lane], require: "${row.lane < len(keys)}"}
  - read_table: lane.csv
  - wait: ${notes[0].target_ms}
