"""How far robots must drive, and where they may stand: on open floor, or between a map's walls."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.table import distances
from csclust_ros.teams.floor_map import FloorMap

BLOCK = 0.4  # [m] the side of a node of the path graph, unless the map is too large for that
MAX_BLOCKS = 30_000  # which keeps one search to a few milliseconds
LONGEST_EDGE = 2.4  # [blocks] a knight's move, with which a path's length errs by under 3 %
GRID_DETOUR = 1.03  # that error, which is no sign of a wall
NEAR_NODES = 24  # among which a point that is close to a wall looks for one that it can see
CACHED_SEARCHES = 80  # every task's, and a few more
STRAIGHT_ENOUGH = 1.2  # of the squared paths from a team's mean to its members, over straight lines
TRIED_CENTRES = 8  # members, where the mean will not do
NO_NODE = -1


class OpenFloor:
    def between(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Path lengths (starts, ends), infinite where there is none. Give the fewer as `starts`."""
        return distances(starts, ends)

    def route(self, start: Point, end: Point) -> list[Point]:
        """The points to drive through, up to `end`. Empty if there is no path."""
        return [end]

    def is_free(self, points: np.ndarray) -> np.ndarray:
        return np.ones(len(points), bool)

    def has_room(self, points: np.ndarray) -> np.ndarray:
        """Whether a robot fits at each of points (n, 2)."""
        return self.is_free(points)

    def centre(self, points: np.ndarray) -> Point:
        """The mean of a team's points, or else the place that its members reach most easily."""
        mean = points.mean(axis=0)[None]
        straight, ways = distances(mean, points)[0], self.between(mean, points)[0]
        if not (self.has_room(mean)[0] and ways @ ways <= STRAIGHT_ENOUGH * straight @ straight):
            tried = points[np.argsort(straight)[:TRIED_CENTRES]]
            tried = np.r_[mean[self.has_room(mean)], tried]
            mean = tried[(finite(self.between(tried, points)) ** 2).sum(axis=1).argmin(), None]
        x, y = mean[0].tolist()
        return x, y


class Floor(OpenFloor):
    """Paths run over a coarse graph, whose nodes are the connected pieces of square blocks.

    So a door is neither missed nor made up, however large the blocks are.
    """

    def __init__(self, floor_map: FloorMap, radius: float) -> None:
        from scipy.spatial import KDTree

        self.map, self.arena, cell = floor_map, floor_map.arena, floor_map.resolution
        # A point and an obstacle's edge may each be half a diagonal from their cell's centre.
        passable, self._roomy = floor_map.clear_by(radius, radius + math.sqrt(2) * cell)
        if not passable.any():
            raise InputError(f"the map has no room for a robot with robot_radius = {radius:g}")
        block = math.ceil(max(BLOCK / cell, math.sqrt(passable.sum() / MAX_BLOCKS)))
        self._labels = _pieces(passable, block)  # each cell's node plus one
        self._nodes = floor_map.from_grid(_centroids(self._labels))
        self._graph = self._connect(passable, block * cell)
        self._tree = KDTree(self._nodes)
        self._search = lru_cache(CACHED_SEARCHES)(self._search_from)

    def between(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The straight line, plus what walls add between the two points' nodes."""
        lengths, to = distances(starts, ends), self._node_of(ends)
        for row, node in enumerate(self._node_of(starts).tolist()):
            if node == NO_NODE:
                lengths[row] = np.where(lengths[row] > 0, np.inf, 0)
            else:
                straight = distances(self._nodes[node, None], self._nodes[to])[0]
                lengths[row] += (self._search(node)[0][to] - GRID_DETOUR * straight).clip(0)
                lengths[row, to == NO_NODE] = np.inf
        return lengths

    def lengths(self, start: Point, ends: np.ndarray) -> np.ndarray:
        return self.between(ends, np.array([start]))[:, 0]  # a whole fleet asks for the same ends

    def detour(self, start: Point, end: Point) -> float:
        starts, ends = np.array([start]), np.array([end])
        if not self.is_free(ends)[0]:
            return math.inf
        if self.map.all_along(self.map.free, starts, ends)[0]:
            return 0.0
        return float(self.between(starts, ends)[0, 0]) - math.dist(start, end)

    def route(self, start: Point, end: Point) -> list[Point]:
        node, last = self._node_of(np.array([start, end])).tolist()
        if NO_NODE in (node, last) or np.isinf(self._search(last)[0][node]):
            return []
        nodes, onward = [node], self._search(last)[1]
        while nodes[-1] != last:
            nodes.append(onward[nodes[-1]])
        return [*((x, y) for x, y in self._nodes[nodes].tolist()), end]

    def is_free(self, points: np.ndarray) -> np.ndarray:
        return self.map.at(self.map.free, points)

    def has_room(self, points: np.ndarray) -> np.ndarray:
        return self.map.at(self._roomy, points)

    def nearest_free(self, points: np.ndarray) -> np.ndarray:
        nodes = self._nodes[self._tree.query(points)[1]]
        return np.where(self.has_room(points)[:, None], points, nodes)

    def _node_of(self, points: np.ndarray) -> np.ndarray:
        """A pose may stray into an obstacle, and then has the nearest. A sealed nook has none."""
        nodes = self.map.at(self._labels, points).astype(int) - 1
        if len(astray := np.flatnonzero(nodes == NO_NODE)):
            count = min(NEAR_NODES, len(self._nodes))
            near = self._tree.query(points[astray], range(1, count + 1))[1]
            free = self.is_free(points[astray])
            starts = points[astray[free]].repeat(count, axis=0)
            ends = self._nodes[near[free].ravel()]
            seen = np.ones(near.shape, bool)
            seen[free] = self.map.all_along(self.map.free, starts, ends).reshape(-1, count)
            first_seen = near[np.arange(len(near)), seen.argmax(axis=1)]
            nodes[astray] = np.where(seen.any(axis=1), first_seen, NO_NODE)
        return nodes

    def _search_from(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """Each node's distance, and its next node on the way to this one."""
        from scipy.sparse.csgraph import dijkstra

        lengths, onward = dijkstra(self._graph, indices=node, return_predecessors=True)
        return lengths.astype(np.float32), onward

    def _connect(self, passable: np.ndarray, block: float) -> object:
        """Nodes whose cells touch, and those a few such steps apart with a clear line between."""
        from scipy.sparse import csr_matrix, triu

        shape, touching = (len(self._nodes),) * 2, []
        for labels in (self._labels, self._labels.T):
            border = (labels[1:] != labels[:-1]) & (labels[1:] > 0) & (labels[:-1] > 0)
            touching.append(np.stack([labels[1:][border], labels[:-1][border]]) - 1)
        pairs = _distinct(np.sort(np.hstack(touching), axis=0), shape)
        steps = csr_matrix((np.ones(pairs.shape[1]), tuple(pairs)), shape)
        steps += steps.T
        further = np.stack(triu(steps @ steps + steps @ steps @ steps, 1).nonzero())
        further = further[:, self._lengths_of(further) < LONGEST_EDGE * block]
        further = further[:, self.map.all_along(passable, *self._nodes[further])]
        pairs = _distinct(np.hstack([pairs, further]), shape)
        edges = csr_matrix((self._lengths_of(pairs).clip(1e-9), tuple(pairs)), shape)
        return edges + edges.T

    def _lengths_of(self, pairs: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self._nodes[pairs[0]] - self._nodes[pairs[1]], axis=1)


def advance(position: np.ndarray, route: list[Point], stride: float) -> np.ndarray:
    """Where a robot is after a stride along `route`, from which the points that it passes go."""
    while route and (way := math.dist(position, route[0])) <= stride:
        position, stride = np.array(route.pop(0)), stride - way
    return position + (route[0] - position) * stride / way if route else position


def finite(lengths: np.ndarray) -> np.ndarray:
    """With a missing path as one far longer than any other, for sums that must stay finite."""
    reachable = np.isfinite(lengths)
    return np.where(reachable, lengths, 100 * (lengths[reachable].max(initial=0) or 1))


def _distinct(pairs: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """By flat index, since np.unique along an axis would block the thread that sends packets."""
    return np.stack(np.unravel_index(np.unique(np.ravel_multi_index(tuple(pairs), shape)), shape))


def _pieces(passable: np.ndarray, block: int) -> np.ndarray:
    """Labels from 1 for the cells that are connected within each block, and 0 for the others."""
    from scipy import ndimage

    padded = np.pad(passable, [(0, -side % block) for side in passable.shape])
    within_block = np.zeros((3, 3, 3, 3), bool)
    within_block[1, :, 1, :] = ndimage.generate_binary_structure(2, 1)
    blocks = padded.reshape(padded.shape[0] // block, block, -1, block)
    labels = ndimage.label(blocks, within_block)[0].reshape(padded.shape)
    return labels[: passable.shape[0], : passable.shape[1]]


def _centroids(labels: np.ndarray) -> np.ndarray:
    """(row, column) of each label from 1, summed row by row to spare memory."""
    sums, columns = np.zeros((3, labels.max() + 1)), np.arange(labels.shape[1]) + 0.5
    for row, line in enumerate(labels):
        found, inverse, counts = np.unique(line, return_inverse=True, return_counts=True)
        sums[:, found] += counts, counts * (row + 0.5), np.bincount(inverse, columns)
    return (sums[1:, 1:] / sums[0, 1:]).T
