# Wins the first level of Tile World, and reads its score from the screen.
name: tiles
requires: {tworld: tworld}
vars:
  pace: 250                      # milliseconds from one tile to the next
  route:
    - [[left, 5], [right, 10], [left, 5]]                     # three keys and three chips
    - [[down, 5], [left, 5], [down, 3], [up, 3], [right, 5]]  # the green key
    - [[down, 2], [right, 5], [up, 3], [down, 3], [left, 5]]  # the fourth chip
    - [[down, 2], [left, 3], [right, 6], [left, 3]]           # the last two
    - [[down, 8]]                                             # the exit

steps:
  - launch: tworld --quiet --read-only --save-dir=${tmp} intro-ms.dac
  - wait_for_window: KEYS AND CHIPS
  - ocr_find: Chips 6

  - set:
      moves: ${[key for errand in route for key, tiles in errand for tile in range(tiles)]}
  - repeat:
      times: ${len(moves)}
      steps:
        - press_at: {at: "${index * pace}ms", key: "${moves[index]}"}

  - ocr_find: {text: Level Completed, save: won.png}
  - ocr_find: {regex: 'Level Score (?P<points>\d+)', as: score}
  - say: won with ${int(score.points)} points
  - assert: ${score.points >= 2300}
