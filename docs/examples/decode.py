"""Usage: python decode.py fixtures/yolov8n/jockey.npz"""
import sys

import boxgate
import numpy as np

decoder = boxgate.Decoder(score_threshold=0.25, iou_threshold=0.7, top_k=300)

outputs = np.load(sys.argv[1])  # or, from ONNX Runtime: session.run(None, inputs)
found = decoder(outputs, image_size=(640, 426))  # the source image's width and height

print(decoder.reading)
for box, score, class_id in zip(found.boxes, found.scores, found.classes):
    print(f"class {class_id}, score {score:.2f}, at {box.round()}")
