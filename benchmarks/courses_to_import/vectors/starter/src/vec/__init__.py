from .core import Vector
from .geometry import angle, project
