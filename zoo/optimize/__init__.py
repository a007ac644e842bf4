"""Topology optimisation of a part, by GeNN or SIMP. docs/optimize.md is the manual."""

from topozoo.optimize.discretise import discretise
from topozoo.optimize.problem import Load, Problem, Support, Zone
from topozoo.optimize.regions import Region
from topozoo.optimize.result import Result
from topozoo.optimize.run import optimize

__all__ = ["Load", "Problem", "Region", "Result", "Support", "Zone", "discretise", "optimize"]
