"""Exporting a model as a SavedModel, an ONNX file or a LiteRT file, and running one."""

from rrmzoo.exporting.exported import Exported
from rrmzoo.exporting.exporter import export
from rrmzoo.exporting.formats import FORMATS, is_export

__all__ = ["FORMATS", "Exported", "export", "is_export"]
