# Types into a terminal and checks that every character arrived, whatever the keyboard layout.
#   gbscript run examples/tour/xterm.gbs.yaml --set layout=de
name: tour-xterm
requires: {xterm: xterm}
vars:
  layout: us
  window_manager: none
  text: <a> yz@ (007) żółw ÀÉ ß
display:
  layout: ${layout}
  window_manager: ${window_manager}
steps:
  - launch:
      command: xterm -title Typing -e sh -c 'cat > typed.txt'
      env: {LC_ALL: C.UTF-8}
  - wait_for_window: Typing
  - type: "${text}\n"
  - assert_log: {path: typed.txt, contains: "${text}\n"}
  - screenshot: typed.png
  - press: ctrl+d
  - wait_for_exit
