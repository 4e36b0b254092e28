# Prints each change that Godot reports, as `INDEX NAME VALUE`.
extends Node2D

const BUTTONS = {
	JOY_XBOX_A: "a", JOY_XBOX_B: "b", JOY_XBOX_X: "x", JOY_XBOX_Y: "y", JOY_L: "leftshoulder", JOY_R: "rightshoulder",
	JOY_L3: "leftstick", JOY_R3: "rightstick", JOY_SELECT: "back", JOY_START: "start", 16: "guide",
	JOY_DPAD_UP: "dpup", JOY_DPAD_DOWN: "dpdown", JOY_DPAD_LEFT: "dpleft", JOY_DPAD_RIGHT: "dpright",
}
const AXES = {
	JOY_ANALOG_LX: "leftx", JOY_ANALOG_LY: "lefty", JOY_ANALOG_RX: "rightx", JOY_ANALOG_RY: "righty",
	JOY_ANALOG_L2: "lefttrigger", JOY_ANALOG_R2: "righttrigger",
}
var count = 0

func _process(_delta):
	if count != Input.get_connected_joypads().size():
		count = Input.get_connected_joypads().size()
		print("pads ", count)

func _input(event):
	if event is InputEventJoypadButton and event.button_index in BUTTONS:
		print(event.device, " ", BUTTONS[event.button_index], " ", int(event.pressed))
	elif event is InputEventJoypadMotion and event.axis in AXES:
		print(event.device, " ", AXES[event.axis], " ", event.axis_value)
