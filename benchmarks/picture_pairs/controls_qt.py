"""Shows the controls of a table in Qt 5."""

import csv
import sys
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QApplication, QCheckBox, QLabel, QPushButton, QRadioButton, QWidget

application, window = QApplication([]), QWidget()
window.resize(1280, 720)
for kind, text, on, off, size, x, y in csv.reader(Path(sys.argv[1]).read_text().splitlines()):
    widget = {"label": QLabel, "button": QPushButton, "checkbox": QCheckBox, "radio": QRadioButton}[kind](text, window)
    if kind in ("checkbox", "radio"):
        widget.setAutoExclusive(False)
        widget.setChecked(bool(int(on)))
    font = widget.font()
    font.setPixelSize(int(size))
    widget.setFont(font)
    widget.setDisabled(bool(int(off)))
    widget.setFocusPolicy(Qt.NoFocus)
    widget.move(int(x), int(y))
window.show()
application.exec()
