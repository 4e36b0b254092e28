# Keeps LBreakout2's ball in play for a minute on the real clock, with the score still rising and a life left.
gbscript: 1
uses: ../examples/breakout/solver.py
requires: {lbreakout2: lbreakout2}
vars:
  pictures: ${script_dir}/../examples/breakout

define:
  play:                            # only the time for which the ball is seen to move counts
    args: [seconds]
    steps:
      - set: {in_play: 0}
      - each_frame:
          track:
            ball: {image: "${pictures}/ball.png", region: "${field}"}
            paddle: {color: "#f2ea6e", tolerance: 12, region: "${paddle_row}"}
          steps:
            - move: {by: "${paddle_move(ball, paddle, field)}"}
            - set: {in_play: "${in_play + ball.dt}", if: "${ball and ball.vy}"}
          until: ${in_play >= seconds}
          timeout: ${seconds + 30}s
  read_score:                      # Tesseract misreads this small font, so each digit has a picture
    args: [picture]
    steps:
      - ocr_find: {image: "${picture}", region: "${top_bar}", glyphs: "${pictures}/digits", regex: '(\d+)$', as: score}
    gives: ${score.groups[0]}

steps:
  - launch: {command: lbreakout2, env: {SDL_AUDIODRIVER: dummy}}
  - wait_for_window: {title: LBreakout2, as: window}
  - click: {text: Local Game, timeout: 60s}
  - click: {text: Start Original Set, timeout: 60s}
  - wait_for: {image: "${pictures}/life.png", as: life}              # the lives show in the middle of the left wall
  - wait_for: {image: "${pictures}/ball.png", stable: 500ms, as: ball}     # the ball rests on the paddle
  - set:
      wall: ${2 * life.x}
      field: ${[wall, 0, window.w - 2 * wall, window.h]}
      paddle_row: ${[wall, ball.y + 10, window.w - 2 * wall, 8]}
      top_bar: ${[window.w // 2, 0, window.w // 2, 18]}

  - hold:                          # the button serves, also after a lost ball and from a sticky paddle
      button: left
      steps:
        - play: 45
        - screenshot: earlier.png
        - play: 15
        - screenshot: end.png
  - look: {image: "${pictures}/life.png", as: lives}

  - read_score: {picture: earlier.png, as: earlier}
  - read_score: {picture: end.png, as: score}
  - assert: {that: "${score > earlier and lives}", message: "the score must still rise, with a life left"}
  - say: ${score} points, up from ${earlier}, and ${len(lives)} lives
