# Clears a numbered game of KMahjongg. No picture of a tile is stored: tiles that look alike are a pair.
gbscript: 1
uses: ../examples/mahjongg/solver.py
requires: {kmahjongg: kmahjongg, dbus-daemon: dbus-daemon}
vars:
  game: 424242
  table: [150, 60, 830, 610]
  status_line: [0, 698, 720, 22]
timeout: 20m

define:
  start_again:                     # at a dead end. The deal is the same, so what is known of it still holds
    steps:
      - click: {text: Restart}
      - wait_for: {text: "Removed: 0/144", region: "${status_line}"}
    gives: ${range(144)}

steps:
  - launch: {command: kmahjongg, dbus: true}
  - wait_for_window: KMahjongg
  - resize_window: [1100, 720]
  - click: {text: Game, region: [0, 0, 300, 22]}
  - click: {text: New Numbered Game}
  - wait_for: {text: Enter game number}
  - type: "${game}\n"
  - wait_for: {text: "number: ${format(int(game), ',')}"}
  - set: {tiles: "${range(144)}", kinds: "${range(144)}", refused: []}      # at first each tile is a kind of its own

  - repeat:
      times: 3000
      until: ${not tiles}
      steps:
        - wait_until_still: {region: "${table}", duration: 80ms}
        - read_grid: {boxes: "${readable(tiles)}", cells: alike, as: faces}
        - set:
            kinds: ${merged(kinds, readable(tiles), faces.rows[0])}
            clicks: ${next_pairs(tiles, kinds, refused, index)}
            chosen: ${[place.tile for place in clicks]}
        - for_each: {in: "${clicks}", steps: [{click: {point: "${item}", hold: 5ms}}]}

        - wait_until_still: {region: "${table}", duration: 80ms}
        - ocr_find: {regex: 'Removed: (?P<removed>\d+)/144.*left: (?P<pairs>\d+)', region: "${status_line}", as: status}
        - set: {taken: "${status.removed > 144 - len(tiles)}"}
        - set:
            if: ${taken}
            tiles: ${[tile for tile in tiles if tile not in chosen]}
            kinds: ${merged(kinds, clicks[:2], [1, 1])}
        - set: {if: "${not taken}", refused: "${refused + [chosen]}"}
        - click: {if: "${not taken}", point: ["${clicks[1].x}", "${clicks[1].y + 15}"]}   # lets go, and is no double click
        - assert: ${status.removed == 144 - len(tiles)}
        - set: {if: "${not status.pairs}", refused: "${refused + free_pairs(tiles)}"}
        - start_again: {if: "${tiles and not status.pairs}", as: tiles}

  - wait_for: {text: You have won, save: won.png}
