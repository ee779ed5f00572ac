"""ONNX Runtime on one thread."""
from typing import Any

import numpy as np
import onnxruntime
from onnx import numpy_helper


def session_of(model: Any, constants: dict[str, Any]) -> Any:
    model.graph.initializer.extend(
        numpy_helper.from_array(np.array(value), name) for name, value in constants.items()
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)
