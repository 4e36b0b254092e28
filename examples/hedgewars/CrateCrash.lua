--[[
	Crate Crash Course

	A training mission: walk along a small island and pick up its three
	health crates. Nothing else wins it.
]]

HedgewarsScriptLoad("/Scripts/Locale.lua")

local CAPTION_COLOR = 0xFAFAFAFF

local hog
local crates = {}
local collected = 0
local sunk = 0

function onGameInit()
	ClearGameFlags()
	EnableGameFlags(gfOneClanMode, gfSolidLand, gfInfAttack, gfDisableWind, gfDisableLandObjects)
	Seed = 1
	Map = ""
	MapGen = mgDrawn
	MapFeatureSize = 12
	Theme = "Bamboo"
	TurnTime = MAX_TURN_TIME
	Ready = 0
	CaseFreq = 0
	MinesNum = 0
	Explosives = 0
	WaterRise = 0
	HealthDecrease = 0

	-- Level ground at y = 1800, from x = 1400 to 2700, with a post at each end to keep the hog dry.
	AddPoint(1400, 1953, 30)
	AddPoint(2700, 1953)
	AddPoint(1380, 1900, 4)
	AddPoint(1380, 1700)
	AddPoint(2720, 1900, 4)
	AddPoint(2720, 1700)
	FlushPoints()

	AddTeam("Trainee", 0xFFFFFF, "Simple", "Island", "Default", "hedgewars")
	hog = AddHog("Rookie", 0, 100, "NoHat")
	SetGearPosition(hog, 1950, 1780)

	SendHealthStatsOff()
	SendRankingStatsOff()
end

function onGameStart()
	AddAmmo(hog, amBazooka, 0)
	AddAmmo(hog, amGrenade, 0)
	AddAmmo(hog, amSkip, 100)

	crates[1] = SpawnHealthCrate(2020, 1780)
	crates[2] = SpawnHealthCrate(2080, 9000)
	crates[3] = SpawnHealthCrate(2140, 1780)

	SetZoom(1.5)
	ShowMission(loc("Crate Crash Course"), loc("Training"), loc("Pick up all three crates."), 0, 1500)
end

function onNewTurn()
	WriteLnToConsole(string.format("%s of %s has ammo: Bazooka %d, Grenade %d", GetHogName(hog),
		GetHogTeamName(hog), GetAmmoCount(hog, amBazooka), GetAmmoCount(hog, amGrenade)))
end

local function status()
	if collected == #crates then
		return "Mission complete! All crates collected"
	end
	return string.format("Crates: %d of %d, %d sunk. Bazooka ammo: %d",
		collected, #crates, sunk, GetAmmoCount(hog, amBazooka))
end

-- A caption fades after a moment, so it is put up again and again.
function onGameTick20()
	if GameTime % 200 == 0 then
		AddCaption(status(), CAPTION_COLOR, capgrpMessage)
	end
end

local function win()
	SendStat(siGameResult, loc("Mission complete!"))
	SendStat(siCustomAchievement, loc("All crates collected."))
	SetState(hog, bor(GetState(hog), gstWinner))
	EndGame()
end

function onGearDelete(gear)
	if GetGearType(gear) ~= gtCase then
		return
	end
	-- A crate that drowns is deleted too; only one that is picked up carries gmDestroy.
	if band(GetGearMessage(gear), gmDestroy) == 0 then
		sunk = sunk + 1
	else
		collected = collected + 1
	end
	WriteLnToConsole(status())
	if collected == #crates then
		win()
	end
end
