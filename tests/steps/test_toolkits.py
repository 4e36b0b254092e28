"""Input as the programs of several toolkits get it."""

import pytest

import gbscript
from tests.support.harness import SLOW_MACHINE

SWING = """
import java.awt.event.*;
import javax.swing.*;

public class Keys {
    public static void main(String[] arguments) {
        JFrame frame = new JFrame("Keys");
        frame.addKeyListener(new KeyAdapter() {
            public void keyPressed(KeyEvent event) { System.out.println("key " + event.getKeyChar()); }
        });
        frame.setSize(200, 100);
        frame.setVisible(true);
    }
}
"""
POLLS_AT_30_FPS = """
import pygame
pygame.display.init()
pygame.display.set_mode((200, 100)).fill("green")
clock, names = pygame.time.Clock(), {pygame.BUTTON_X1: "back", pygame.BUTTON_X2: "forward"}
while True:
    for event in pygame.event.get():
        if event.type == pygame.MOUSEWHEEL:
            down = pygame.key.get_pressed()
            print("wheel", "held" if down[pygame.K_LCTRL] or down[pygame.K_z] else "plain")
        if event.type == pygame.MOUSEBUTTONDOWN and event.button in names:
            print(names[event.button])
    pygame.display.flip()
    clock.tick(30)
"""
QT = """
from PyQt5.QtWidgets import QApplication, QLabel
application = QApplication([])
(label := QLabel("Qt")).show()
application.exec()
"""
TWO_OF_ONE_TITLE = """
import tkinter
root = tkinter.Tk()
root.withdraw()
for x, name in (20, "left"), (300, "right"):
    window = tkinter.Toplevel(root)
    window.title("Player"), window.geometry(f"200x100+{x}+40")
    window.bind("<Key>", lambda event, name=name: print(name, "got", event.keysym))
root.update(), print("ready"), root.mainloop()
"""


def play_polling_game(workspace, steps):
    workspace.write(POLLS_AT_30_FPS, "game.py")
    opening = '[{launch: "${python} ${script_dir}/game.py"}, wait_for_window, {wait_for: {color: "#00ff00"}}]'
    return workspace.passes(f"\n        - group: {{steps: {opening}}}{steps}", clock="virtual")


@pytest.mark.parametrize("manager", ["none", pytest.param("openbox", marks=pytest.mark.long)])
def test_swing_gets_its_first_key(workspace, manager):
    workspace.write(SWING, "Keys.java")
    workspace.passes(f"""
        display: {{window_manager: {manager}}}
        steps:
          - launch: java ${{script_dir}}/Keys.java
          - wait_for_window: {{title: Keys, timeout: 30s}}
          - press: a
          - assert_log: {{contains: key a, timeout: 2s}}
    """)


@pytest.mark.parametrize("key", ["ctrl", "z"])
def test_a_game_that_polls_sees_a_held_key_with_each_notch(workspace, key):
    steps = """
        - repeat:
            times: 10
            steps: [{hold: {key: KEY, steps: [{scroll: {point: [50, 50]}}]}}, {wait: 107ms}]
        - assert_log: {contains: wheel held, absent: plain, as: notches}
    """
    assert len(play_polling_game(workspace, steps.replace("KEY", key)).names["notches"]) == 10


def test_windows_of_one_title_are_chosen_by_id(workspace):
    workspace.write(TWO_OF_ONE_TITLE, "app.py")
    workspace.passes(r"""
        - launch: /usr/bin/python3 ${script_dir}/app.py
        - assert_log: ready
        - look: {window: Player, as: both}
        - for_each:
            in: ${sorted(both, 'x')}
            steps: [{wait_for_window: {id: "${item.id}"}}, {press: a}]
        - assert_log: {regex: 'left got a\nright got a'}
    """)


def test_the_side_buttons_are_clicked(workspace):
    steps = r"""
        - click: {point: [50, 50], button: back}
        - hold: {button: forward, duration: 40ms}
        - assert_log: {regex: '^back\nforward$', as: clicks}
    """
    assert len(play_polling_game(workspace, steps).names["clicks"]) == 1


def test_the_answers_of_qt_to_pings_are_seen(workspace):
    workspace.write(QT, "app.py")
    with gbscript.Session(workspace.out, timeout_scale=SLOW_MACHINE, report=False) as session:
        session.execute([{"launch": ["/usr/bin/python3", str(workspace.folder / "app.py")]}, "wait_for_window"])
        assert session.context.desktop.catch_up()
