"""How a command is stopped."""

from __future__ import annotations

import signal

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
# A closed terminal sends SIGHUP, unless nohup has switched that off.
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
    STOP_SIGNALS.append(signal.SIGHUP)


class Interrupt:
    """Raises KeyboardInterrupt once: ros2 launch repeats a Ctrl-C, which must not stop clean-up."""

    def __init__(self) -> None:
        self.came = False
        self.raises = True  # off while a loop watches `came` instead

    def listen(self) -> None:
        self.came, self.raises = False, True
        for number in STOP_SIGNALS:
            signal.signal(number, self._note)

    def _note(self, _number: int, _frame: object) -> None:
        is_first, self.came = not self.came, True
        if is_first and self.raises:
            raise KeyboardInterrupt


INTERRUPT = Interrupt()  # a process has one set of signal handlers
