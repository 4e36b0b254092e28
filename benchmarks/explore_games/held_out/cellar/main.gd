# The lift goes down four floors, but only with its door shut. Opening the door at the bottom divides by zero.
extends Control

var level = 4
var open = true
var label = Label.new()

func _ready():
	label.rect_position = Vector2(170, 160)
	add_child(label)

func _input(event):
	if not (event is InputEventKey and event.pressed and not event.echo):
		return
	if event.scancode == KEY_E:
		open = not open
		if open and (level > 0 or OS.get_environment("MENDED") != "true"):
			print("light ", 100 / level)
	elif event.scancode == KEY_DOWN and not open:
		level = int(max(level - 1, 0))
	elif event.scancode == KEY_UP and not open:
		level = 4

func _process(_delta):
	label.text = "Floor %d, door %s" % [level, "open" if open else "shut"]
