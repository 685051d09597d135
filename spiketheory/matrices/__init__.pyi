import spiketheory.models.model

from .drawing import draw as draw
from .language import ANY as ANY
from .language import N as N
from .language import diagonal as diagonal
from .language import entrywise as entrywise
from .language import iid as iid
from .language import score_transform as score_transform
from .language import vector as vector
from .language import wigner as wigner
from .moments.averages import covariance as covariance
from .moments.averages import limit as limit
from .moments.averages import mean as mean

Model = spiketheory.models.model.Model
