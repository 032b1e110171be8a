"""Playing, moving about, selecting, and choosing what to hear."""

from functools import partial

from PySide6.QtWidgets import QMenu

from avworkbench.gui.commands.command import Command, Menu, Needs
from avworkbench.gui.state.session import Session
from avworkbench.gui.views.video.pictures import Pictures
from avworkbench.gui.views.widgets.controls import literal
from avworkbench.playback.output import output_devices
from avworkbench.workflow.display.monitor import REST_ALONE, Monitor, Signal
from avworkbench.workflow.project.document import MAX_TALKERS

SHORT_JUMP_S, LONG_JUMP_S = 1, 15


def transport_menu(session: Session, pictures: Pictures) -> Menu:
    transport, sound = session.transport, Needs(session).sound

    def step(frames: int) -> None:
        pictures.of(session.talker).step(frames)

    def jump(name: str, text: str, key: str, by_s: float) -> Command:
        return Command(
            name, text, lambda: transport.seek(transport.position_s + by_s), (key,), why_not=sound
        )

    return Menu(
        "T&ransport",
        (
            Command(
                "play",
                "&Play or pause",
                transport.toggle,
                ("Space", "P", "X"),
                "play-pause",
                why_not=sound,
                checked=lambda: transport.playing,
            ),
            Command(
                "loop",
                "&Loop",
                lambda: transport.set_looping(not transport.looping),
                ("L",),
                "repeat",
                why_not=sound,
                checked=lambda: transport.looping,
            ),
            None,
            Command(
                "home",
                "To the &start",
                lambda: transport.seek(0),
                ("Home", "J"),
                "skip-previous",
                why_not=sound,
            ),
            Command(
                "end",
                "To the &end",
                lambda: transport.seek(transport.duration_s),
                ("End", "K"),
                "skip-next",
                why_not=sound,
            ),
            Command(
                "previous_frame",
                "Previous frame",
                partial(step, -1),
                ("Left",),
                "chevron-left",
                why_not=sound,
            ),
            Command(
                "next_frame",
                "Next frame",
                partial(step, 1),
                ("Right",),
                "chevron-right",
                why_not=sound,
            ),
            jump("back", f"Back {SHORT_JUMP_S} s", ",", -SHORT_JUMP_S),
            jump("forward", f"Forward {SHORT_JUMP_S} s", ".", SHORT_JUMP_S),
            jump("far_back", f"Back {LONG_JUMP_S} s", "<", -LONG_JUMP_S),
            jump("far_forward", f"Forward {LONG_JUMP_S} s", ">", LONG_JUMP_S),
            None,
            _listen_menu(session),
            Command(
                "match_loudness",
                "&Match loudness",
                lambda: transport.match_loudness(not transport.matches_loudness),
                ("Ctrl+L",),
                why_not=sound,
                checked=lambda: transport.matches_loudness,
            ),
            Menu("Output &device", fill=partial(_fill_devices, session)),
        ),
    )


def select_menu(session: Session) -> Menu:
    transport, needs = session.transport, Needs(session)

    def set_edge(is_start: bool) -> None:
        start_s, stop_s = transport.selection_s or (0.0, transport.duration_s)
        now_s = transport.position_s
        if is_start:
            transport.select((now_s, stop_s if stop_s > now_s else transport.duration_s))
        else:
            transport.select((start_s if start_s < now_s else 0.0, now_s))

    return Menu(
        "&Select",
        (
            Command(
                "select_all",
                "&All",
                lambda: transport.select((0, transport.duration_s)),
                ("Ctrl+A",),
                why_not=needs.sound,
            ),
            Command(
                "select_none",
                "&None",
                lambda: transport.select(None),
                ("Ctrl+Shift+A",),
                why_not=needs.selection,
            ),
            Command(
                "select_from",
                "&Start at the playhead",
                partial(set_edge, True),
                ("[",),
                why_not=needs.sound,
            ),
            Command(
                "select_to",
                "&End at the playhead",
                partial(set_edge, False),
                ("]",),
                why_not=needs.sound,
            ),
        ),
    )


def _listen_menu(session: Session) -> Menu:
    transport, needs = session.transport, Needs(session)

    def alone(signal: Signal, index: int | None = None) -> Monitor:
        talkers = session.project.talkers[index:][:1] if index is not None else [session.talker]
        return Monitor(signal, frozenset(talker.key for talker in talkers if talker))

    def hear_talker(index: int) -> None:
        session.choose_talker(session.project.talkers[index].key)
        transport.set_monitor(alone(Signal.ESTIMATE, index))

    def talker_command(index: int) -> Command:
        return Command(
            f"hear_{index + 1}",
            f"Listen to talker {index + 1}",
            partial(hear_talker, index),
            (str(index + 1),),
            why_not=needs.result,
            checked=lambda: transport.monitor == alone(Signal.ESTIMATE, index),
            title=lambda: next((talker.name for talker in session.project.talkers[index:]), None),
        )

    def needs_truth() -> str | None:
        has_truth = session.talker and session.talker.reference
        return needs.result() or (None if has_truth else "Load this talker's true source first")

    remix = Monitor(Signal.ESTIMATE)
    return Menu(
        "Listen &to",
        (
            Command(
                "hear_mixture",
                "Listen to the mixture",
                lambda: transport.set_monitor(Monitor()),
                ("0",),
                None,
                "Mixture",
                needs.sound,
                lambda: transport.monitor == Monitor(),
            ),
            *map(talker_command, range(MAX_TALKERS)),
            Command(
                "hear_rest",
                "Listen to the rest",
                lambda: transport.set_monitor(REST_ALONE),
                ("Shift+R",),
                None,
                "Rest",
                needs.result,
                lambda: transport.monitor == REST_ALONE,
            ),
            Command(
                "hear_remix",
                "Listen to the remix",
                lambda: transport.set_monitor(remix),
                ("9",),
                None,
                "Remix",
                needs.result,
                lambda: transport.monitor == remix,
            ),
            None,
            Command(
                "hear_removed",
                "Listen to what was removed",
                lambda: transport.set_monitor(alone(Signal.REMOVED)),
                ("R",),
                why_not=needs.result,
                checked=lambda: transport.monitor.signal is Signal.REMOVED,
            ),
            Command(
                "hear_truth",
                "Listen to the true source",
                lambda: transport.set_monitor(alone(Signal.TRUTH)),
                ("T",),
                why_not=needs_truth,
                checked=lambda: transport.monitor.signal is Signal.TRUTH,
            ),
        ),
    )


def _fill_devices(session: Session, menu: QMenu) -> None:
    def use(name: str | None) -> None:
        session.preferences.setValue("device", name or "")
        session.transport.use_device(name)

    names = list(output_devices())
    for name in [None, *names]:
        action = menu.addAction(literal(name or "The system's default"), partial(use, name))
        action.setCheckable(True)
        action.setChecked(name == session.transport.player.device)
    if not names:
        menu.addAction("No sound device was found").setEnabled(False)
