"""The SSD peers that are graphs: ONNX Runtime, and TFLite's post-process op. Their times include
the call from Python, which is a few microseconds."""
import flatbuffers
import numpy as np
import onnxruntime
import tensorflow
from flatbuffers import flexbuffers
from onnx import parser
from onnx_session import session_of
from ssd_frame import ANCHORS, CLASSES, Frame
from tensorflow.lite.python import schema_py_generated as schema
from work import Array, Peer, Settings, timed

BOXES = """
    loc_f = Cast <to = 1> (loc)  loc_s = Sub (loc_f, loc_zero)  t = Mul (loc_s, loc_scale)
    t_centre, t_size = Split <axis = 1> (t)
    shift = Mul (t_centre, sizes)  centre = Add (shift, centres)
    growth = Exp (t_size)  half = Mul (growth, half_sizes)
    low = Sub (centre, half)  high = Add (centre, half)
    corners = Concat <axis = 1> (low, high)  boxes = Clip (corners, zero, one)
"""
SCORES = """
    top_f = Cast <to = 1> (top)  top_s = Sub (top_f, conf_zero)  logits = Mul (top_s, conf_scale)
    scores = Sigmoid (logits)  by_class = Transpose (scores)
    nms_scores = Unsqueeze (by_class, first)
"""
# Boxes of different classes are moved apart, so that one NMS call serves them all.
BEST_CLASS = (
    """
    top = ReduceMax <axes = [1]> (conf)"""
    + SCORES
    + """
    flat = Squeeze (scores, second)  passing = GreaterOrEqual (flat, threshold)
    rows = Compress <axis = 0> (conf, passing)  ids = ArgMax <axis = 1> (rows)
    ids_f = Cast <to = 1> (ids)
    some = Compress <axis = 0> (boxes, passing)
    some_scores = Compress <axis = 2> (nms_scores, passing)
    apart = Add (some, ids_f)  nms_boxes = Unsqueeze (apart, first)
    kept = NonMaxSuppression (nms_boxes, some_scores, top_k, iou)
    index = Gather <axis = 1> (kept, two)  all_scores = Reshape (some_scores, column)
    table = Concat <axis = 1> (some, all_scores, ids_f)  found = Gather (table, index)
"""
)
ALL_CLASSES = (
    """
    top = Identity (conf)"""
    + SCORES
    + """
    nms_boxes = Unsqueeze (boxes, first)
    kept = NonMaxSuppression (nms_boxes, nms_scores, top_k, iou, threshold)
    picked = GatherND (nms_scores, kept)  count = Shape (picked)  k = Min (count, top_k)
    best, order = TopK (picked, k)  chosen = Gather (kept, order)
    index = Gather <axis = 1> (chosen, two)  ids = Gather <axis = 1> (chosen, second)
    ids_f = Cast <to = 1> (ids)  some = Gather (boxes, index)  best_column = Reshape (best, column)
    found = Concat <axis = 1> (some, best_column, ids_f)
"""
)


def onnx_peer(priors: Array, example: Frame, settings: Settings) -> Peer:
    model = parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        decode (int8[{ANCHORS}, 4] loc, int8[{ANCHORS}, {CLASSES - 1}] conf) => (float[n, 6] found)
        {{ {BOXES} {ALL_CLASSES if settings.all_classes else BEST_CLASS} }}"""
    )
    q = example.by_anchor
    constants = {
        "loc_scale": q[:, 0:1] * np.array([0.1, 0.1, 0.2, 0.2], np.float32),
        "loc_zero": q[:, 1:2],
        "conf_scale": q[:, 2:3],
        "conf_zero": q[:, 3:4],
        "centres": priors[:, :2],
        "sizes": priors[:, 2:],
        "half_sizes": priors[:, 2:] / 2,
        "zero": np.float32(0),
        "one": np.float32(1),
        "iou": np.array([settings.iou], np.float32),
        "threshold": np.array([settings.threshold], np.float32),
        "top_k": [settings.top_k],
        "first": [0],
        "second": [1],
        "two": 2,
        "column": [-1, 1],
    }
    session = session_of(model, constants)

    def decode(frame: Frame) -> tuple[int, Array]:
        inputs = {"loc": frame.loc, "conf": np.ascontiguousarray(frame.conf[:, 1:])}
        ns, [found] = timed(session.run, None, inputs)
        return ns, found + [0, 0, 0, 0, 0, 1]

    return Peer(
        f"ONNX Runtime {onnxruntime.__version__}",
        "everything, from int8 without the background column",
        "--selection all_classes" if settings.all_classes else "",
        decode,
    )


def tflite_tensor(shape: list[int], buffer: int = 0) -> Array:
    tensor = schema.TensorT()
    tensor.shape, tensor.buffer = shape, buffer
    return tensor


def tflite_model(priors: Array, settings: Settings) -> bytes:
    code, operator, graph = schema.OperatorCodeT(), schema.OperatorT(), schema.SubGraphT()
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.CUSTOM
    code.customCode = "TFLite_Detection_PostProcess"
    operator.inputs, operator.outputs = [0, 1, 2], [3, 4, 5, 6]
    operator.customOptions = list(
        flexbuffers.Dumps(
            {
                "max_detections": settings.top_k,
                "max_classes_per_detection": 1,
                "detections_per_class": settings.top_k,
                "use_regular_nms": settings.all_classes,
                "nms_score_threshold": settings.threshold,
                "nms_iou_threshold": settings.iou,
                "num_classes": CLASSES - 1,
                "y_scale": 10.0,
                "x_scale": 10.0,
                "h_scale": 5.0,
                "w_scale": 5.0,
            }
        )
    )
    graph.tensors = [
        tflite_tensor([1, ANCHORS, 4]),
        tflite_tensor([1, ANCHORS, CLASSES]),
        tflite_tensor([ANCHORS, 4], 1),
        *(tflite_tensor([]) for _ in range(4)),
    ]
    graph.inputs, graph.outputs, graph.operators = [0, 1], [3, 4, 5, 6], [operator]
    model, builder = schema.ModelT(), flatbuffers.Builder()
    model.version, model.operatorCodes, model.subgraphs = 3, [code], [graph]
    model.buffers = [schema.BufferT(), schema.BufferT()]
    model.buffers[1].data = np.frombuffer(priors.tobytes(), np.uint8)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def tflite_peer(priors: Array, settings: Settings) -> Peer:
    interpreter = tensorflow.lite.Interpreter(
        model_content=tflite_model(priors, settings), num_threads=1
    )
    interpreter.allocate_tensors()

    def decode(frame: Frame) -> tuple[int, Array]:
        interpreter.set_tensor(0, frame.offsets[None])
        interpreter.set_tensor(1, frame.scores[None])
        ns, _ = timed(interpreter.invoke)
        boxes, classes, scores, count = (interpreter.get_tensor(i)[0] for i in range(3, 7))
        return ns, np.column_stack([boxes.clip(0, 1), scores, classes + 1])[: int(count)]

    return Peer(
        f"TFLite {tensorflow.__version__} post-process",
        "selection, boxes and NMS, given float scores",
        "--clip after_nms "
        + ("--selection all_classes" if settings.all_classes else "--nms any_class"),
        decode,
    )
