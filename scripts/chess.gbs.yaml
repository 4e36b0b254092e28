# Mates GNU Chess in XBoard. The board is read before each move, and Stockfish chooses the move.
gbscript: 1
requires: {xboard: xboard, gnuchess: gnuchess, polyglot: polyglot, stockfish: stockfish}
vars:
  squares: [2, 102, 520, 520]
  message_line: [2, 70, 370, 30]
  whites_clock: [4, 32, 250, 4]    # black while it is White's turn
  white_mates: '^\d+\. \S+# .*(White mates|adjudication: Check)'    # one of Black's moves has three dots
timeout: 10m

steps:
  - launch: {command: stockfish, as: engine}
  - launch:
      command: >-
        xboard -fcp 'gnuchess --uci' -fUCI -depth 3 -xponder -size Medium -animateMoving false
        -highlightLastMove false -showTargetSquares false -alwaysPromoteToQueen true
      codes: [0, -11]              # GNU Chess crashes when it is told to quit
  - wait_for_window: xboard
  - wait_for: {color: "#cccc66", min_area: 9000, as: tip}
  - repeat:                        # the tip of the day covers the board until a piece is picked up
      times: 20
      until: ${not tip}
      steps:
        - click: {image: ../examples/chess/pieces/upper-k.png}
        - wait_until_still: {region: "${squares}", duration: 200ms}
        - click                    # and this puts it back
        - look: {color: "#cccc66", min_area: 9000, as: tip}

  - repeat:
      times: 150
      until: ${outcome.name == 'mate'}
      steps:
        - wait_until_still: {region: "${squares}", duration: 100ms}
        - read_grid: {region: "${squares}", rows: 8, columns: 8, cells: ../examples/chess/pieces/, unknown: fail, as: board}
        - set:
            position: ${join([join(row, '') for row in board.rows], '/').replace('.', '1')}
            square: "${{'abcdefgh'[cell.column] + str(8 - cell.row): cell for cell in board.cells}}"

        - send: {text: "position fen ${position} w - - 0 1\ngo nodes 50000\n", of: engine}
        - assert_log: {regex: 'bestmove (?P<start>\w\d)(?P<end>\w\d)', fail_on: (none), new: true, of: engine, as: move}

        - click: {point: "${square[move.start]}"}
        - click: {point: "${square[move.end]}"}
        - wait_for: {changed: true, region: "${message_line}"}       # XBoard has taken the move
        - wait_for:
            any:
              mate: {regex: "${white_mates}", region: "${message_line}"}
              reply: {color: "#000000", min_area: 900, region: "${whites_clock}"}
            as: outcome

  - wait_for: {regex: "${white_mates}", region: "${message_line}", save: won.png}
