"""The plain forms that every fitted candidate is reduced to. They are part of the saved file format."""

from superlearner.predictors.base import (
    blocks,
    by_row,
    evenly_picked,
    moving_mean,
    nearest,
    plain_sweep,
    require,
    require_indices,
    require_shape,
    squared_distances,
)
from superlearner.predictors.curves import (
    Alignment,
    Components,
    Representation,
    brackets,
    interpolated,
    interpolated_rows,
    moved,
)
from superlearner.predictors.kernel import FUSED_ROWS, Kernel, layers, slope_weights
from superlearner.predictors.neighbours import Neighbours
from superlearner.predictors.network import Network
from superlearner.predictors.packing import pack, rebuild, unpack
from superlearner.predictors.placeholder import Placeholder
from superlearner.predictors.polynomial import Polynomial, Term, padded, products
from superlearner.predictors.predictor import Model, Predictor
from superlearner.predictors.scales import from_scale, to_scale
from superlearner.predictors.transforms import LOGISTIC, PROBABILITY, Link, Warp
from superlearner.predictors.trees import Trees
