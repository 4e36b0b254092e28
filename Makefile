PYTHON ?= python3
BIN := .venv/bin

DEMO_PACKAGES := python3 python3-venv xvfb x11-xkb-utils tesseract-ocr tesseract-ocr-eng xdotool \
	libx11-6 libxext6 gcc libc6-dev
TEST_PACKAGES := git xterm x11-apps xfonts-base fonts-dejavu-core openbox pacman sgt-puzzles tworld tesseract-ocr-deu tesseract-ocr-chi-sim \
	hedgewars hedgewars-data lua5.1 libgl1 libgl1-mesa-dri libglx-mesa0 ffmpeg xserver-xephyr bubblewrap \
	python3-tk x11-utils libopenal1 gnome-mines lbreakout2 supertux godot3 love default-jdk-headless default-jre \
	dbus-daemon dbus-session-bus-common dbus-bin x11-xserver-utils godot3-runner mesa-utils vulkan-tools \
	mesa-vulkan-drivers python3-pyqt5 pulseaudio pulseaudio-utils
# Ubuntu's browsers are snaps. There the tests use another Chromium, or say that they skip.
TEST_PACKAGES += $(shell grep -qsE '^ID(_LIKE)?=.*ubuntu' /etc/os-release || echo chromium firefox-esr)
GAME_PACKAGES := gnome-mines quadrapassel lbreakout2 supertux fonts-dejavu-core xboard gnuchess polyglot stockfish \
	kmahjongg dbus-daemon dbus-session-bus-common
BENCH_PACKAGES := fonts-cantarell fonts-open-sans fonts-roboto-unhinted python3-dev libxtst-dev imagemagick python3-gi gir1.2-gtk-3.0 adwaita-icon-theme
ENGINE_PACKAGES := neverball frozen-bubble mono-mcs libmono-system-windows-forms4.0-cil wine wine64 \
	gcc-mingw-w64-x86-64-win32
BENCHMARKS := lateness pad_lateness capture frame_loop read_grid long_loops game_time restore ocr_speed ocr_accuracy \
	ocr_digits pictures sounds calibration play_lanes sync rhythm agent_turn agent_resets agent_virtual_reset checking \
	report replay suite

# The tests start hundreds of Pythons, and each would compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE
# Idle threads of NumPy would spin on the cores that the other tests need.
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo explore engines install test test-long lint bench games font-model generated packages test-packages test-tools

demo: install
	$(BIN)/gbscript run scripts/rhythm.gbs.yaml

# Finding the planted bug is the point, so the exploration has to end with status 1.
explore: install
	@tools/install-packages love libgl1-mesa-dri bubblewrap
	$(BIN)/gbscript explore examples/explore/lantern.gbs.yaml --for 1m --max-findings 1; test $$? = 1

install: .venv/installed

# Tests that play against the clock run after the others, one at a time.
test:
	@$(MAKE) --no-print-directory -j2 test-packages lint
	$(BIN)/pytest -q -rfEs -n 2 --dist worksteal -m "not realtime and not long"
	$(BIN)/pytest -q -rfEs -m "realtime and not long"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# `make bench BENCHMARKS=lateness` runs one of them.
bench: test-tools .venv-peers/installed
	@failed=; for name in $(BENCHMARKS); do \
		echo "== $$name"; $(BIN)/python -m benchmarks.$$name || failed="$$failed $$name"; \
	done; test -z "$$failed" || { echo "failed:$$failed"; exit 1; }

games: install
	@tools/install-packages $(GAME_PACKAGES)
	$(BIN)/python -m benchmarks.games

engines: test-tools
	@tools/install-packages $(ENGINE_PACKAGES)
	$(BIN)/uv pip install -q --python $(BIN)/python pyglet PySide6-Essentials
	$(BIN)/python -m benchmarks.engines

test-long: test-tools .venv-verifiers/installed .venv-model/installed
	VERIFIERS_PYTHON=$(CURDIR)/.venv-verifiers/bin/python MODEL_PYTHON=$(CURDIR)/.venv-model/bin/python \
		$(BIN)/pytest -q -rfEs -m long

# Trains gbscript/vision/ocr/games.traineddata anew, in about an hour on two cores.
font-model: packages
	@command -v npm >/dev/null || tools/install-packages npm
	$(PYTHON) -m venv .venv-training
	.venv-training/bin/pip install -q --disable-pip-version-check -e . 'torch==2.13.0'
	.venv-training/bin/python -m training .venv-training/downloads

generated: install
	$(BIN)/gbscript schema > grammar/script.schema.json
	$(BIN)/gbscript steps --markdown > docs/steps.md

packages:
	@tools/install-packages $(DEMO_PACKAGES)

test-packages: packages
	@tools/install-packages $(TEST_PACKAGES)

test-tools:
	@$(MAKE) --no-print-directory -s -j2 test-packages .venv/installed-dev

$(BIN)/pip: | packages
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | packages $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -e .
	@touch $@

# pip takes minutes over these 150 packages.
.venv/installed-dev: pyproject.toml | packages $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check uv
	$(BIN)/uv pip install -q --python $(BIN)/python -e '.[dev,verifiers]'
	@touch $@ .venv/installed

# The two releases of verifiers cannot share an environment.
.venv-verifiers/installed: pyproject.toml | .venv/installed-dev
	$(PYTHON) -m venv --without-pip .venv-verifiers
	$(BIN)/uv pip install -q --python .venv-verifiers/bin/python -e '.[verifiers-v1]'
	@touch $@

.venv-model/installed: | .venv/installed-dev
	$(PYTHON) -m venv --without-pip .venv-model
	$(BIN)/uv pip install -q --python .venv-model/bin/python 'torch==2.13.0' 'transformers[serving]>=5.27,<6' pillow num2words
	@touch $@

# PyAutoGUI installs a package that overwrites python-xlib, so the peers live apart.
.venv-peers/installed: | packages
	@tools/install-packages $(BENCH_PACKAGES)
	$(PYTHON) -m venv .venv-peers/pyautogui
	.venv-peers/pyautogui/bin/pip install -q --disable-pip-version-check pyautogui pillow mss numpy
	$(PYTHON) -m venv .venv-peers/pynput
	.venv-peers/pynput/bin/pip install -q --disable-pip-version-check pynput
	@touch $@
