-- Prints each change that LÖVE reports, as `INDEX NAME VALUE`.
local names = { triggerleft = "lefttrigger", triggerright = "righttrigger" }

local function report(pad, name, value)
  print(table.concat({ pad:getID() - 1, names[name] or name, value }, " "))
end

function love.load()
  love.window.setMode(200, 100)
  print("pads " .. love.joystick.getJoystickCount())
end

function love.gamepadpressed(pad, button) report(pad, button, 1) end
function love.gamepadreleased(pad, button) report(pad, button, 0) end
love.gamepadaxis = report
