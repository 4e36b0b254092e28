-- Draws the pictures of a table, whose rows are path, x and y. Each key moves all but the first by part of a pixel.
local pictures, moves = {}, {{0, 0}, {0.33, 0}, {0.5, 0.5}, {0.75, 0.2}}

function love.load(arguments)
  love.window.setMode(1280, 720)
  for line in io.lines(arguments[1]) do
    local path, x, y = line:match("^(.*),(%d+),(%d+)")
    local data = love.filesystem.newFileData(io.open(path, "rb"):read("*a"), path)
    table.insert(pictures, {love.graphics.newImage(data), tonumber(x), tonumber(y)})
  end
end

function love.keypressed()
  table.remove(moves, 1)
end

function love.draw()
  for index, picture in ipairs(pictures) do
    local move = index == 1 and {0, 0} or moves[1]
    love.graphics.draw(picture[1], picture[2] + move[1], picture[3] + move[2])
  end
  love.timer.sleep(0.1)
end
