-- Five answers of three lead to a scene that sleeps for ever. The words appear letter by letter.
local broken = os.getenv("MENDED") ~= "true"
local lines = {"Who goes there?", "What do you want?", "Who sent you?", "What is the word?", "Will you wait here?"}
local answers = {"2", "3", "1", "3", "2"}
local line, shown = 1, 0

function love.keypressed(key)
  if key ~= "1" and key ~= "2" and key ~= "3" then return end
  line, shown = key == answers[line] and line + 1 or 1, 0
  while broken and line > #lines do love.timer.sleep(0.1) end
  if line > #lines then line = 1 end
end

function love.update(dt) shown = shown + 40 * dt end

function love.draw()
  love.graphics.print(lines[line]:sub(1, math.floor(shown)), 60, 100, 0, 2)
  love.graphics.print("1  Shrug      2  Nod      3  Bow", 60, 260)
end
