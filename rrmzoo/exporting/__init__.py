"""Exporting a model as a SavedModel, an ONNX file or a LiteRT file."""

from rrmzoo.exporting.exporter import export
from rrmzoo.exporting.formats import FORMATS

__all__ = ["FORMATS", "export"]
