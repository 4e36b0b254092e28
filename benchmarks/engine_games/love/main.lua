local paddle, coins = 320, {}

function love.load()
  for i = 1, 12 do coins[i] = {x = love.math.random(640), y = love.math.random(480)} end
end

function love.update(seconds)
  if love.keyboard.isDown("left") then paddle = paddle - 200 * seconds end
  if love.keyboard.isDown("right") then paddle = paddle + 200 * seconds end
  for _, coin in ipairs(coins) do coin.y = (coin.y + 200 * seconds) % 480 end
end

function love.draw()
  love.graphics.setColor(0, 1, 0)
  love.graphics.rectangle("fill", paddle - 50, 410, 100, 20)
  love.graphics.setColor(1, 0.84, 0)
  for _, coin in ipairs(coins) do love.graphics.circle("fill", coin.x, coin.y, 8) end
end
