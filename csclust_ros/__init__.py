"""Coalitions for robot fleets, formed without a server from compressed positions."""

# Finds the generated msg/ when a checkout shadows the installed package.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
__version__ = "0.1.0"
