# LBreakout2 for agents. Each action takes 100 ms of game time, and the ball stands still while the agent thinks.
#   gbscript run breakout-agent            one game by the bundled player
#   gbscript eval breakout-agent -n 20     its scores; add --model and --base-url for a model's
gbscript: 1
requires: {lbreakout2: lbreakout2}
clock: virtual
display: {size: 640x480}

vars:
  seed: 0
  max_turns: 150
  turn_time: 100ms
  player: ../examples/breakout/player.py   # or random, or a list such as [serve, left, left]
  pictures: ${script_dir}/../examples/breakout

steps:
  - launch: {command: lbreakout2, env: {SDL_AUDIODRIVER: dummy}}
  - wait_for_window: LBreakout2
  - click: {text: Local Game, region: [40, 250, 300, 60]}
  - click: {text: Start Original Set, region: [40, 250, 300, 60]}
  - wait: 1s
  - wait_for: {image: "${pictures}/ball.png"}
  - set: {lives: 0}

  - agent_loop:
      prompt: |
        This is Breakout. Each turn you get a screenshot and move the paddle at the bottom. Serve the ball, and then
        keep it in play to break bricks and score points. The game ends when you lose the ball.
        End your reply with one of <action>left</action>, <action>right</action>, <action>stay</action> and
        <action>serve</action>.
      actions: {left: Left, right: Right, stay: [], serve: space}
      turn_time: ${turn_time}
      hold: ${turn_time}                   # a key stays down for as long as the agent keeps choosing it
      max_turns: ${max_turns}
      player: ${player}

      observe:                             # Tesseract misreads this small font, so each digit has a picture
        - ocr_read: {region: [500, 0, 100, 18], glyphs: "${pictures}/digits", as: points}
        - look: {image: "${pictures}/life.png", region: [0, 300, 40, 180], as: lamps}
        - set: {lost: "${len(lamps) < lives}", lives: "${len(lamps)}"}
      done: ${lost}
      metrics:
        score: ${int(points)}
        lost_ball: ${lost}
      reward: ${score / 1000}
