uses: [looking.py]
vars: {listener: listener, keys: 400, gap_ms: 25, hold_ms: 10, letters: a, looking: false}
steps:
  - launch: {command: "${listener}", log: arrivals.log}
  - wait_for_window: Listener
  - group:
      if: ${looking}
      steps:
        - start_looking
        - &keys
          repeat:
            times: ${keys}
            steps:
              - press_at:
                  at: ${100 + index * gap_ms}ms
                  key: ${letters[index % len(letters)]}
                  hold: ${hold_ms}ms
  - group:
      if: ${not looking}
      steps: [*keys]
  - press: Escape
  - wait_for_exit
