# Hopper: run with the arrow keys, jump with the space bar, and collect the coins.
extends Node2D

const RUN_SPEED = 160.0
const JUMP_SPEED = 330.0
const GRAVITY = 900.0
const SCREEN = Vector2(480, 270)
const GROUND = 240.0
const HERO_SIZE = Vector2(20, 28)
const COIN_SIZE = Vector2(14, 14)

var hero = Rect2(Vector2(20, GROUND - HERO_SIZE.y), HERO_SIZE)
var falling = 0.0
var coins = [Vector2(100, 220), Vector2(150, 143), Vector2(280, 220), Vector2(330, 143)]
var collected = 0


func _physics_process(seconds):
	var way = Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left")
	if hero.end.y >= GROUND:
		falling = -JUMP_SPEED if Input.is_action_pressed("ui_select") else 0.0
	falling += GRAVITY * seconds
	hero.position.x = clamp(hero.position.x + way * RUN_SPEED * seconds, 0, SCREEN.x - HERO_SIZE.x)
	hero.position.y = min(hero.position.y + falling * seconds, GROUND - HERO_SIZE.y)
	for coin in coins.duplicate():
		if hero.intersects(Rect2(coin, COIN_SIZE)):
			coins.erase(coin)
			collected += 1
			print("coins: ", collected)
	update()


func _draw():
	draw_rect(Rect2(0, GROUND, SCREEN.x, SCREEN.y - GROUND), Color.seagreen)
	draw_rect(Rect2(hero.position.round(), HERO_SIZE), Color.white)
	for coin in coins:
		draw_rect(Rect2(coin, COIN_SIZE), Color.gold)
	for index in range(collected):
		draw_rect(Rect2(Vector2(10 + 20 * index, 10), COIN_SIZE), Color.gold)
