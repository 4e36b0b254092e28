"""Shows the controls of a table in Tk."""

import csv
import sys
import tkinter as tk
from pathlib import Path

root = tk.Tk()
root.title("Controls")
root.geometry("1280x720")
chosen = tk.IntVar(value=1)
for kind, text, on, off, size, x, y in csv.reader(Path(sys.argv[1]).read_text().splitlines()):
    widget, options = {
        "label": (tk.Label, {}),
        "button": (tk.Button, {"pady": 1}),
        "checkbox": (tk.Checkbutton, {"variable": chosen, "onvalue": int(on), "offvalue": 1 - int(on)}),
        "radio": (tk.Radiobutton, {"variable": chosen, "value": int(on)}),
    }[kind]
    state = "disabled" if int(off) else "normal"
    widget(root, text=text, font=("DejaVu Sans", -int(size)), state=state, **options).place(x=x, y=y)
root.mainloop()
