"""The attention layers that `--attention` can name. To add one, write the layer and give it a line here."""

import pkgutil
from typing import Any

# A name, with the layer's class and its arguments. Classes are named, not imported, so that flags need no TensorFlow.
ATTENTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "dot": ("squad_reader.layers:DotAttention", {}),
    "bidaf": ("squad_reader.layers:BiDAF", {}),
    "flow_dot": ("squad_reader.layers:AttentionFlow", {"trilinear": False}),
    "flow_trilinear": ("squad_reader.layers:AttentionFlow", {"trilinear": True}),
}


def make_attention(choice: str, **keras_arguments: Any) -> Any:
    """A new layer of the chosen kind."""
    path, arguments = ATTENTIONS[choice]
    return pkgutil.resolve_name(path)(**arguments, **keras_arguments)
