"""Runs ONNX files in OpenCV, which has an environment of its own.

Each line of input names a folder with model.onnx and rows.npy. Its outputs go to opencv.npz there,
and the answer is one line: empty, or what went wrong.
"""

import importlib
import sys
from pathlib import Path

import numpy as np

cv2 = importlib.import_module("cv2")

for line in sys.stdin:
    folder = Path(line.rstrip("\n"))
    try:
        network = cv2.dnn.readNetFromONNX(str(folder / "model.onnx"))
        network.setInput(np.load(folder / "rows.npy"))
        names = network.getUnconnectedOutLayersNames()
        np.savez(folder / "opencv.npz", **dict(zip(names, network.forward(names), strict=True)))
        print(flush=True)
    except cv2.error as error:
        print(repr(str(error)), flush=True)
