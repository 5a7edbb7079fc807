"""csclust order: gives a running fleet orders."""

from __future__ import annotations

import secrets
import sys
from argparse import Namespace

from csclust_ros.cli.parser import given_settings
from csclust_ros.cli.ros import ros_running
from csclust_ros.errors import InputError, printable
from csclust_ros.files.orders import read_orders
from csclust_ros.protocol.order_format import parse_clusters, parse_point
from csclust_ros.protocol.packet import WRAP
from csclust_ros.settings import Settings
from csclust_ros.teams.ordering import Request

NO_ANSWER = 1
ANSWER_SECONDS, ACTING_SECONDS = 15.0, 60.0  # a thousand robots on poor links need half a minute


def order(options: Namespace) -> int:
    request = _request(options)
    fleet = Settings(**given_settings(options, Settings, ["fleet"])).fleet
    waits = (ANSWER_SECONDS, ACTING_SECONDS) if options.wait is None else (options.wait,) * 2
    with ros_running(options) as context:
        from csclust_ros.msg import Receipt
        from csclust_ros.nodes.order_sender import send_orders

        receipts = send_orders(context, fleet, request, *waits)
    refused, taken, acting = (
        [receipt for receipt in receipts if receipt.state == state]
        for state in (Receipt.REFUSED, Receipt.TAKEN, Receipt.ACTING)
    )
    if acting:
        remarks = [f"{r.robot_id} refused them: {' '.join(r.remarks)}" for r in refused]
        remarks += dict.fromkeys(remark for receipt in acting for remark in receipt.remarks)
        print("\n".join(["The fleet acts on the orders.", *map(printable, remarks)]))
        return 0
    if refused and not taken:
        raise InputError(printable(" ".join(refused[0].remarks)))
    cause = "no robot answered: check that robots run and have poses, with csclust status"
    if taken:
        cause = "the orders were taken, but no table has followed them yet: see csclust status"
    print(f"csclust: after {waits[bool(taken)]:g} s, {cause}", file=sys.stderr)
    return NO_ANSWER


def _request(options: Namespace) -> Request:
    if not (options.file or options.clusters or options.hold or options.reform or options.send):
        raise InputError("there is nothing to order: give a FILE or an option")
    team, *place = options.send or [None]
    if team == "":
        raise InputError("--send needs a coalition's id or a task's name")
    return Request(
        orders=read_orders(options.file) if options.file else None,
        clusters=parse_clusters(options.clusters),
        hold=options.hold,
        reform=options.reform,
        send=(team, parse_point("the place in --send", place)) if team else None,
        id=1 + secrets.randbelow(WRAP - 1),
    )
