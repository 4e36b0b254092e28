"""Shows the controls of a table in GTK 3."""

import csv
import sys
from pathlib import Path

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import Gtk, Pango  # noqa: E402

window, sheet = Gtk.Window(title="Controls", default_width=1280, default_height=720), Gtk.Fixed()
for kind, text, on, off, size, x, y in csv.reader(Path(sys.argv[1]).read_text().splitlines()):
    widget = {"label": Gtk.Label, "button": Gtk.Button, "checkbox": Gtk.CheckButton, "radio": Gtk.RadioButton}[kind]()
    if kind == "radio":
        widget.join_group(Gtk.RadioButton())
    if int(on):
        widget.set_active(True)
    widget.set_properties(label=text, sensitive=not int(off), can_focus=False)
    widget.override_font(Pango.FontDescription(f"{size}px"))
    sheet.put(widget, int(x), int(y))
window.add(sheet)
window.show_all()
Gtk.main()
