# Clicks a calculator's buttons by their labels, and reads the answer off its display.
name: tour-xcalc
requires: {xcalc: x11-apps}
vars:
  window_manager: none
display:
  window_manager: ${window_manager}
steps:
  - launch: xcalc -geometry 400x520
  - wait_for_window: {title: Calculator, as: window}
  - ocr_find: {text: DEG, as: mode}
  - set:
      readout: [0, 0, "${window.w}", "${mode.box[1]}"]
      buttons: [0, "${mode.y + 30}", "${window.w}", "${window.h}"]
  - for_each:
      in: [7, 8, 4, STO, 9, SUM, RCL]
      as: label
      steps:
        - click: {text: "${label}", region: "${buttons}"}
  - ocr_find: {text: "${784 + 9}", region: "${readout}", save: answer.png}
