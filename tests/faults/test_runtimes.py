"""The uncaught errors of real engines and runtimes. In each project, the keys a and b meet two different bugs."""

import json
import shutil
import sys

import pytest

from gbscript.machine import find_program

GODOT = {
    "project.godot": """
        config_version=4
        [application]
        config/name="Tiny"
        run/main_scene="res://main.tscn"
        [display]
        window/size/width=160
        window/size/height=120
        [rendering]
        quality/driver/driver_name="GLES2"
        environment/default_clear_color=Color( 0, 1, 0, 1 )
    """,
    "main.tscn": """
        [gd_scene load_steps=2 format=2]
        [ext_resource path="res://main.gd" type="Script" id=1]
        [node name="Main" type="Node2D"]
        script = ExtResource( 1 )
    """,
    "main.gd": """
        extends Node2D
        var nothing
        func _input(event):
            if event is InputEventKey and event.scancode == KEY_A:
                nothing.first_bug()
            if event is InputEventKey and event.scancode == KEY_B:
                nothing.second_bug()
    """,
}
LOVE = {
    "conf.lua": "function love.conf(t) t.window.width, t.window.height, t.modules.audio = 160, 120, false end",
    "main.lua": """
        function love.draw() love.graphics.clear(0, 1, 0) end
        function love.keypressed(key)
          if key == "a" then first_bug() end
          if key == "b" then second_bug() end
        end
    """,
}
PYGAME = {
    "main.py": """
        import pygame, time
        screen = pygame.display.set_mode((160, 120))
        while True:
            for event in pygame.event.get(pygame.KEYDOWN):
                if event.unicode == "a": first_bug()
                if event.unicode == "b": second_bug()
            screen.fill("#00ff00"); pygame.display.flip(); time.sleep(0.02)
    """
}
JAVA = {
    "Main.java": """
        import java.awt.*;
        import java.awt.event.*;
        public class Main {
            public static void main(String[] arguments) {
                Frame frame = new Frame("Tiny");
                frame.addKeyListener(new KeyAdapter() {
                    public void keyPressed(KeyEvent event) {
                        if (event.getKeyChar() == 'a') throw new IllegalStateException("first_bug");
                        if (event.getKeyChar() == 'b') throw new IllegalStateException("second_bug");
                    }
                });
                frame.setBackground(Color.GREEN);
                frame.setSize(160, 120);
                frame.setVisible(true);
            }
        }
    """
}
PAGE = {
    "page.html": """
        <script>
        onkeydown = event => {
          if (event.key == "a") first_bug();
          if (event.key == "b") second_bug();
        };
        </script><body style="background: #0f0">
    """
}
BROWSER = (
    "--no-sandbox --no-first-run --disable-gpu --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND'"
)
PROJECTS = {
    "godot3": (GODOT, "godot3 --audio-driver Dummy --path ${script_dir}"),
    "love": (LOVE, "love ${script_dir}"),
    sys.executable: (PYGAME, "${python} ${script_dir}/main.py"),
    "javac": (JAVA, "java ${script_dir}/Main.java"),
    "chromium": (PAGE, f"chromium {BROWSER} --app=file://${{script_dir}}/page.html"),
}


def run_to_the_bug(workspace, program, key):
    if not find_program(program):
        pytest.skip(f"needs {program}")
    files, command = PROJECTS[program]
    for name, text in files.items():
        workspace.write(text, name)
    path = workspace.write(f"""
        - launch: {json.dumps(command)}
        - wait_for_window: {{timeout: 100s}}
        - wait_for: {{color: "#00ff00", min_area: 2000, timeout: 100s}}
        - repeat: {{times: 30, steps: [{{press: {key}}}, {{wait: 1s}}]}}
    """)
    shutil.rmtree(workspace.out, ignore_errors=True)
    result = workspace.command("run", path, "--out", "out", "--junit", "junit.xml")
    assert result.returncode == 1, result.stdout
    return result, workspace.record()


@pytest.mark.parametrize("program", PROJECTS, ids=lambda program: program.rpartition("/")[2])
def test_an_uncaught_error_fails_the_run_and_is_quoted(workspace, program):
    result, record = run_to_the_bug(workspace, program, "a")
    assert record["error"]["fault"]["kind"] == "error"
    assert any(name in record["error"]["fault"]["signature"] for name in (*PROJECTS[program][0], "Main"))
    pages = [(workspace.folder / name).read_text() for name in ("out/report.html", "junit.xml")]
    assert all("first_bug" in text for text in (result.stdout + result.stderr, *pages))


@pytest.mark.long
@pytest.mark.parametrize("program", PROJECTS, ids=lambda program: program.rpartition("/")[2])
def test_a_bug_has_one_signature_and_another_bug_another(workspace, program):
    first, again, second = (run_to_the_bug(workspace, program, key)[1]["error"]["fault"]["signature"] for key in "aab")
    assert first == again != second
