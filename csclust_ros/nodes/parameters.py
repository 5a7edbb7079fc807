"""The settings' specs as the parameters of a node."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from csclust_ros.errors import InputError
from csclust_ros.files.parameters import applies, parameter_sections
from csclust_ros.settings import Checked, RobotSettings, check_parameters


def declare_settings(node: Node, options: dict[str, Any]) -> RobotSettings:
    """`options`, from the command line, win over every parameter file."""
    settings = RobotSettings(**check_parameters(overrides(node), "parameters") | options)
    declare(node, settings, settings.specs())
    node.add_on_set_parameters_callback(_check)
    return settings


def overrides(node: Node) -> dict[str, Any]:
    _check_files(node)
    # rclpy has no public way to list the overrides, which is how a misspelt name is caught.
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


def declare(node: Node, settings: Checked, names: Iterable[str]) -> None:
    for name in names:
        spec, value = settings.specs()[name], getattr(settings, name)
        descriptor = ParameterDescriptor(
            description=spec.description,
            read_only=not spec.live,
            dynamic_typing=not (spec.live and spec.kind is bool),
        )
        shown = "auto" if value is None else list(value) if spec.kind is tuple else value
        shown = " ".join(value) if spec.kind is list else shown
        node.declare_parameter(name, shown, descriptor, ignore_override=True)


def _check_files(node: Node) -> None:
    """rcl passes over a parameter file that has nothing for this node, without a word."""
    words, name = node.context.ros_args, node.get_fully_qualified_name()
    files = [Path(word) for flag, word in pairwise(words) if flag == "--params-file"]
    for path in files:
        sections = parameter_sections(path)
        if any(applies(section, name) for section in sections):
            continue
        complaint = f"no section of {path.name} applies to this node, {name}"
        if f"/{node.get_name()}" in sections:
            raise InputError(
                f"{complaint}: {node.get_name()} matches only in the root namespace, "
                f"so write /**/{node.get_name()}"
            )
        node.get_logger().warning(complaint)


def _check(parameters: list[Parameter]) -> SetParametersResult:
    specs = RobotSettings.specs()
    try:
        for parameter in parameters:
            if parameter.name in specs:
                specs[parameter.name].checked(parameter.name, parameter.value)
    except InputError as error:
        return SetParametersResult(successful=False, reason=str(error))
    return SetParametersResult(successful=True)
