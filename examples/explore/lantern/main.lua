-- Lantern: walk with the arrows, open the bag with Space, and use an item with Return.
-- It has one planted bug, which MENDED=true in the environment takes out.
local mended = os.getenv("MENDED") == "true"
local hero = {x = 240, y = 200, light = 60}
local bag = {open = false, row = 1, {name = "Oil", light = 110}, {name = "Candle", light = 80}}

function love.load()
  love.graphics.setNewFont(18)
end

function love.keypressed(key)
  if key == "space" then
    bag.open = not bag.open
  elseif bag.open then
    if key == "down" then bag.row = math.min(bag.row + 1, mended and #bag or #bag + 1) end
    if key == "up" then bag.row = math.max(bag.row - 1, 1) end
    if key == "return" then hero.light = bag[bag.row].light end
  end
end

local function axis(less, more)
  return (love.keyboard.isDown(more) and 1 or 0) - (love.keyboard.isDown(less) and 1 or 0)
end

function love.update(dt)
  if bag.open then return end
  hero.x = math.max(20, math.min(460, hero.x + 140 * dt * axis("left", "right")))
  hero.y = math.max(60, math.min(340, hero.y + 140 * dt * axis("up", "down")))
end

function love.draw()
  local g = love.graphics
  g.setColor(0.35, 0.27, 0.1)
  g.circle("fill", hero.x, hero.y, hero.light)
  g.setColor(1, 0.85, 0.4)
  g.rectangle("fill", hero.x - 10, hero.y - 14, 20, 28, 4)
  g.setColor(1, 1, 1)
  g.print("Space: bag", 12, 10)
  g.printf(("%d s"):format(love.timer.getTime()), 0, 10, 468, "right")
  if not bag.open then return end
  g.setColor(0.15, 0.18, 0.28)
  g.rectangle("fill", 130, 90, 220, 160, 8)
  g.setColor(1, 1, 1)
  for row, item in ipairs(bag) do
    g.print((row == bag.row and "> " or "   ") .. item.name, 160, 85 + 35 * row)
  end
end
