"""The page's panel: the fleet's status, problems, teams and traffic, as HTML."""

from __future__ import annotations

from collections import Counter
from html import escape

import numpy as np

from csclust_ros.errors import printable
from csclust_ros.palette import colours
from csclust_ros.watching.listener import Snapshot
from csclust_ros.watching.status_text import troubles

MAX_LINES, MAX_MEMBERS = 40, 12
WAITING = "No fleet is heard yet. Check ROS_DOMAIN_ID and --fleet."


def panel(shot: Snapshot) -> str:
    if shot.arena is None:
        return _section("Status", [_text(WAITING)])
    packets, size = shot.traffic
    traffic = [f"{packets:,.1f} packets and {size / 1000:,.1f} kB a second"]
    traffic += [f"{shot.dropped:,} packets dropped"] * bool(shot.dropped)
    problems = troubles(shot.state) if shot.state else ["No node reports on /diagnostics."]
    return "".join(
        [
            _section("Status", list(map(_text, _status(shot)))),
            _section("Problems", [_text(line, "#c92a2a") for line in problems] or ["None"]),
            _section("Teams", _teams(shot)),
            _section("Traffic", traffic),
        ]
    )


def _status(shot: Snapshot) -> list[str]:
    lines = [f"Round {shot.round}: {len(shot.points):,} robots in {len(shot.teams)} teams"]
    if state := shot.state:
        counts = Counter(robot["status"].lower() for robot in state.robots)
        reported = ", ".join(f"{count} {status}" for status, count in counts.items())
        lines += [f"Last reports: {reported}"] * bool(counts)
        lines += [f"Swarm: {host['summary']}" for host in state.hosts]
    return lines + [f"GOLD has {len(shot.clusters)} clusters"] * bool(len(shot.clusters))


def _teams(shot: Snapshot) -> list[str]:
    tasks, lines = {task.id: task.name for task in shot.tasks}, []
    for number in dict.fromkeys([*tasks, *(team.id for team in shot.teams), -1]):
        rows = np.flatnonzero(shot.coalitions == number)
        if number < 0 and not len(rows):
            continue
        names = sorted((shot.names[row] for row in rows), key=lambda name: (len(name), name))
        members = " ".join(names) if len(rows) <= MAX_MEMBERS else f"{len(rows):,} robots"
        title = "In no team" if number < 0 else tasks.get(number, str(number))
        code = bytes((255 * colours(np.array(number), shot.tasks)).round().astype(np.uint8)).hex()
        lines.append(
            f"{_text('●', f'#{code}')} <b>{_text(title)}</b> {_text(members or 'unstaffed')}"
        )
    return lines


def _text(text: str, colour: str = "inherit") -> str:
    return f'<span style="color:{colour}">{escape(printable(text))}</span>'


def _section(title: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - MAX_LINES} more"] * (len(lines) > MAX_LINES)
    body = "".join(f"<div>{line}</div>" for line in lines[:MAX_LINES] + more)
    style = "padding:4px 12px;font-size:13px;overflow-wrap:anywhere"
    return f'<div style="{style}"><h4 style="margin:4px 0">{title}</h4>{body}</div>'
