-- Plays a.wav, from the folder in SOUNDS, at each key, over music.wav.
local function source(name)
  local bytes = io.open(os.getenv("SOUNDS") .. "/" .. name, "rb"):read("*a")
  return love.audio.newSource(love.filesystem.newFileData(bytes, name), "static")
end
love.window.setMode(80, 60)
source("music.wav"):play()
function love.keypressed() source("a.wav"):play() end
