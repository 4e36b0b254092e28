-- A shot that is charged for over a second, while the cannon moves, has no entry in the table of powers.
local broken = os.getenv("MENDED") ~= "true"
local powers = {[0] = 200, not broken and 400 or nil}
local x, charge, shots = 240, 0, {}

local function direction()
  return (love.keyboard.isDown("right") and 1 or 0) - (love.keyboard.isDown("left") and 1 or 0)
end

function love.update(dt)
  x = math.max(20, math.min(460, x + 150 * dt * direction()))
  charge = love.keyboard.isDown("space") and math.min(charge + dt, 1) or 0
  if charge == 1 and direction() ~= 0 then
    shots[#shots + 1], charge = {x = x, y = 300, speed = powers[1] + 0}, 0
  end
  for _, shot in ipairs(shots) do shot.y = shot.y - shot.speed * dt end
end

function love.keyreleased(key)
  if key == "space" then shots[#shots + 1] = {x = x, y = 300, speed = powers[0]} end
end

function love.draw()
  love.graphics.rectangle("fill", x - 20, 310, 40, 30)
  love.graphics.rectangle("fill", 20, 20, 100 * charge, 8)
  for _, shot in ipairs(shots) do love.graphics.circle("fill", shot.x, shot.y, 4) end
end
