from . import datasets as datasets
from . import diagnostics as diagnostics
from . import lessons as lessons
from . import plots as plots
from .api import analyze as analyze
from .api import compare as compare
from .api import example as example
from .api import extend as extend
from .api import load as load
from .api import score as score
from .api import segment as segment
from .api import validate as validate
from .errors import DataError as DataError
from .errors import DriftWarning as DriftWarning
from .estimator import AutoCluster as AutoCluster
from .model import Model as Model
from .result import Result as Result
from .ui.explorer import explore as explore

__version__: str
