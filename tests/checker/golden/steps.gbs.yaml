name: slips
stpes: []
vars:
  lives: 3
  lives: 4
steps:
  - wait_for_widow: Game
  - press: {key: a, hld: 10ms}
  - press: Retrun
  - press: ctrl+shfit+s
  - wait: 20
  - wait: soon
  - press_at: {key: a}
  - click: [10]
  - click: {point: [1, 2], text: Start}
  - click: {text: Start, button: rigth}
  - calibrate_lanes: {count: four}
  - assert_log: {regex: "score (x2"}
  - ocr_find
  - screenshot: ../outside.png
  - image_find: missing.png
  - type: ${livse}
  - type: ${lives +}
  - type: ${lenght(lives)}
  - assert: lives > 1
  - press: a
    hold: 1s
  - press: {key: a, as: result}
  - stop: game
  - press Return
  - start_clock: {press: space}
  - wait: 1s
