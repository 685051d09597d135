from .drawing import draw as draw
from .language import ANY as ANY
from .language import N as N
from .language import diagonal as diagonal
from .language import entrywise as entrywise
from .language import iid as iid
from .language import vector as vector
from .language import wigner as wigner
