# Coins fall at random places, and the arrow keys move a paddle. The other games in this folder do the same.
extends Node2D

var paddle = 320.0
var coins = []

func _ready():
	randomize()
	for _i in range(12):
		coins.append(Vector2(rand_range(0, 640), rand_range(0, 480)))

func _process(seconds):
	paddle += 200 * seconds * (Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left"))
	for i in range(coins.size()):
		coins[i].y = fmod(coins[i].y + 200 * seconds, 480)
	update()

func _draw():
	draw_rect(Rect2(paddle - 50, 410, 100, 20), Color.green)
	for coin in coins:
		draw_circle(coin, 8, Color.gold)
