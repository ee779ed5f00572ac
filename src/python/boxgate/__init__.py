"""Decodes a detector's outputs: boxes, masks, keypoints and rotated boxes.

    decoder = boxgate.Decoder(score_threshold=0.25, iou_threshold=0.7, top_k=300)
    found = decoder(session.run(None, inputs), image_size=(1920, 1080))
"""
from ._decoder import Decoder
from ._detections import Detections
from ._native import version as __version__

__all__ = ["Decoder", "Detections", "__version__"]
