# Starts a mission through the Hedgewars frontend, and ends when it is the player's turn.
# Takes: title (its row in the list), lua (its text), width, height and picture (where to save the list).
# Gives: frontend (the program) and log (the engine's log file).

# A new settings folder each time keeps out the player's own settings and the log of an earlier game.
- set:
    config: ${tmp}/${title}
    log: ${config}/Logs/game0.log
- write: {path: "${config}/settings.ini", template: settings.ini.j2}
- write: {path: "${config}/Data/Missions/Training/${title}.lua", text: "${lua}"}

- launch: {command: [/usr/games/hedgewars, "--config-dir=${config}"], as: frontend}
- wait_for_window: {class: hedgewars, timeout: 30s}
- click: {image: local_game_button.png, timeout: 30s}
- click: {image: missions_button.png, timeout: 30s}
- ocr_find: {text: "${title}", save: "${picture}", as: row, timeout: 30s}
- click: ${row}
# Until the row is selected, another mission's description has the word "start" in it.
- ocr_find: {text: No description, timeout: 30s}
- click: {text: Start, timeout: 30s}

# A key that goes down before the turn begins is ignored.
- assert_log: {path: "${log}", contains: Next turn, fail_on: [LUA ERROR, halt at], timeout: 30s}
- wait_for_window: {class: hwengine}
