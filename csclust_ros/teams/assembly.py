"""Robots with their decoder and proposer: the one place where the parts are put together."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from hashlib import blake2b
from random import Random

from csclust_ros.decoding.queue import DecodeQueue, Decoder
from csclust_ros.decoding.selection import make_decoder
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.leader import Proposer
from csclust_ros.protocol.orders import NO_ORDERS, Orders
from csclust_ros.protocol.robot import Robot
from csclust_ros.teams.proposer import TableProposer


def make_robots(
    fleet: Fleet,
    names: Sequence[str],
    seed: int | None,
    decoder: Decoder | None = None,
    orders: Orders = NO_ORDERS,
    wrap: Callable[[Proposer], Proposer] = lambda proposer: proposer,
) -> list[Robot]:
    """With no seed, randomness comes from the operating system, as real robots need."""
    queue, rng = DecodeQueue(fleet, decoder or make_decoder(fleet)), Random(seed)
    # The blur's keys are not drawn from `rng`, whose draws are broadcast.
    secret = secrets.token_bytes() if seed is None else blake2b(str(seed).encode()).digest()
    submit = queue.submit
    robots = [
        Robot(fleet, name, submit, wrap(TableProposer(fleet, queue, rng)), rng, _key(secret, row))
        for row, name in enumerate(names)
    ]
    for robot in robots:
        robot.orders = orders
    return robots


def refit(robot: Robot, fleet: Fleet, wrap: Callable[[Proposer], Proposer]) -> None:
    queue = DecodeQueue(fleet, make_decoder(fleet))
    robot.refit(fleet, queue.submit, wrap(TableProposer(fleet, queue, Random())))


def _key(secret: bytes, row: int) -> bytes:
    return blake2b(str(row).encode(), key=secret, digest_size=32).digest()
