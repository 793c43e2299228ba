"""Purchase intent of a single visit. docs/intent.md is the manual.

evidence, labels = load_data("shopping.csv")
model = train_model(evidence[::2], labels[::2])
sensitivity, specificity = evaluate(labels[1::2], model.predict(evidence[1::2]))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flows.intent.models.nearest import evaluate, load_data, train_model

__all__ = ["evaluate", "load_data", "train_model"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line does not wait for scikit-learn.
    if name in __all__:
        return getattr(import_module("flows.intent.models.nearest"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
