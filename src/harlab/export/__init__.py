"""A trained model to and from TensorFlow Lite, and to Keras. Importing this loads neither, nor JAX."""

from harlab.export.exporting import Format, export_model
from harlab.export.keras_backend import import_keras
from harlab.export.lite.model import LiteModel
from harlab.export.result import Exported

__all__ = ["Exported", "Format", "LiteModel", "export_model", "import_keras"]
