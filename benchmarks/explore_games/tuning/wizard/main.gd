# A dwarf who is a mage has no starting weapon, and beginning the game asks for its name.
extends Control

const PAGES = [["New game", "About"], ["Human", "Elf", "Dwarf"], ["Knight", "Thief", "Mage"], ["Begin", "Cancel"]]
var chosen = []

func _ready():
	show_page()

func show_page():
	for child in get_children():
		child.queue_free()
	var title = Label.new()
	title.text = PoolStringArray(chosen).join(" / ")
	title.rect_position = Vector2(20, 20)
	add_child(title)
	var labels = PAGES[chosen.size()]
	for row in labels.size():
		var button = Button.new()
		button.text = labels[row]
		button.rect_position = Vector2(180, 100 + 60 * row)
		button.rect_size = Vector2(120, 32)
		button.connect("pressed", self, "choose", [labels[row]])
		add_child(button)

func choose(label):
	chosen.append(label)
	if chosen == ["New game", "Dwarf", "Mage", "Begin"] and OS.get_environment("MENDED") != "true":
		var weapon = {}.get("Dwarf")
		chosen = []
		print(weapon.name)
	if label in ["About", "Begin", "Cancel"]:
		chosen = []
	show_page()
