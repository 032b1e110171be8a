"""The menu bar: every command, in its place. It is built before the panels that some act on."""

from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QMessageBox,
    QWidget,
)

from avworkbench.gui.commands.boxes import Boxes
from avworkbench.gui.commands.command import Command, Menu, Needs
from avworkbench.gui.commands.exports import Exports, Plotted
from avworkbench.gui.commands.settings import Curves, edit_menu
from avworkbench.gui.commands.talkers import Talkers
from avworkbench.gui.commands.transport import select_menu, transport_menu
from avworkbench.gui.commands.view import view_items
from avworkbench.gui.lab.commands import lab_items
from avworkbench.gui.listening.commands import listening_items
from avworkbench.gui.views.theme import THEMES, apply_theme, theme
from avworkbench.gui.views.widgets.plot_export import Drawing, drawing_of
from avworkbench.gui.views.widgets.shortcut_sheet import ShortcutSheet

if TYPE_CHECKING:
    from avworkbench.gui.window import Window

PANELS = (
    "Talkers",
    "Method",
    "Lip activity",
    "Gain curve",
    "Sweep",
    "Learning",
    "Scores",
    "Snapshots",
)
ABOUT = (
    "Separates people who talk over each other by watching their lips.\n\n"
    "It implements Khan and Milner (2013) and Rajaram, Nefian and Huang (2004), and goes past "
    "both. Nothing that you open leaves this computer."
)


def menu_bar(window: "Window") -> list[Menu]:
    session, pictures = window.session, window.pictures
    plots = {
        "lanes": Plotted(lambda: Drawing(window.timeline.plot_size, window.timeline.paint_plot)),
        "curve": Plotted(lambda: _drawing(window, "Gain curve", window.docks.gain.plot)),
        "sweep": Plotted(
            lambda: _drawing(window, "Sweep", window.docks.sweep.plot),
            lambda: None if window.docks.sweep.swept else "Sweep first",
        ),
        "learning": Plotted(
            lambda: _drawing(window, "Learning", window.docks.learning.convergence),
            lambda: window.docks.learning.why_no_curve,
        ),
    }
    quit_ = Command("quit", "&Quit", window.close, ("Ctrl+Q",))
    cancel = Command("cancel", "&Cancel the work in progress", session.cancel_work, ("Ctrl+.",))
    panels = tuple(
        Command(
            f"panel_{title}",
            title,
            partial(_show_panel, window, title),
            (f"Ctrl+F{number}",),
            why_not=Needs(session).video,
        )
        for number, title in enumerate(PANELS, 1)
    )
    reset = Command(
        "reset_layout", "&Reset the layout", lambda: window.restoreState(window.first_layout)
    )
    themes = tuple(
        Command(
            f"theme_{name}",
            f"&{name.capitalize()}",
            partial(_use_theme, window, name),
            checked=partial(_has_theme, name),
        )
        for name in THEMES
    )
    edit = edit_menu(session)
    return [
        Menu(
            "&File",
            (*window.files.items(), None, *Exports(window, session, plots).items(), None, quit_),
        ),
        Menu(edit.text, (*edit.items, None, cancel)),
        select_menu(session),
        Menu(
            "&View",
            (
                *view_items(session, pictures),
                None,
                Menu("&Panels", (*panels, None, reset)),
                Menu("&Theme", themes),
            ),
        ),
        transport_menu(session, pictures),
        Talkers(window, session).menu(),
        Boxes(session, pictures).menu(),
        Curves(window, session).menu(),
        Menu(
            "&Lab",
            (
                *listening_items(window, session),
                None,
                *lab_items(window, session, window.files.open),
            ),
        ),
        Menu(
            "&Help",
            (
                Command(
                    "shortcuts", "&Keys and gestures", partial(_show_shortcuts, window), ("F1", "?")
                ),
                Command("about", "&About", partial(_show_about, window)),
            ),
        ),
    ]


def _show_panel(window: "Window", title: str) -> None:
    window.docks.show(title)


def _drawing(window: "Window", panel: str, plot: QWidget) -> Drawing:
    _show_panel(window, panel)
    return drawing_of(plot)


def _has_theme(name: str) -> bool:
    return theme() is THEMES[name]


def _use_theme(window: "Window", name: str) -> None:
    window.session.preferences.setValue("theme", name)
    apply_theme(name)
    window.commands.restyle()
    window.session.changed.emit()


def _show_shortcuts(window: "Window") -> None:
    sheet = ShortcutSheet(window, window.menus)
    sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    sheet.show()


def _show_about(window: "Window") -> None:
    QMessageBox.about(window, "avworkbench", f"avworkbench {version('avworkbench')}\n\n{ABOUT}")
