extends Node
# Plays a.wav, from the folder in SOUNDS, at each key, over music.wav.

func play(name):
	var file = File.new()
	file.open(OS.get_environment("SOUNDS") + "/" + name, File.READ)
	file.seek(44)
	var player = AudioStreamPlayer.new()
	player.stream = AudioStreamSample.new()
	player.stream.format = AudioStreamSample.FORMAT_16_BITS
	player.stream.data = file.get_buffer(file.get_len() - 44)
	add_child(player)
	player.play()

func _ready():
	play("music.wav")

func _input(event):
	if event is InputEventKey and event.pressed:
		play("a.wav")
