function love.conf(t)
  t.window.title, t.window.width, t.window.height = "Dialogue", 480, 360
  t.modules.audio, t.modules.sound = false, false
end
