"""Which layer of a model is running, forward or backward.

Modules are found on Python's stack. Global module hooks would slow down every module, and see other threads' too.
"""

from __future__ import annotations

import inspect
import weakref
from collections import Counter
from typing import Any

import torch

_MODULE_CALL = torch.nn.Module._call_impl.__code__
_BACKWARD_CALL = torch.autograd.graph._engine_run_backward.__code__


def _running_modules() -> list[Any]:
    """Innermost first. Those that only wait for a backward pass to end are left out."""
    modules = []
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not _BACKWARD_CALL:
        if frame.f_code is _MODULE_CALL:
            modules.append(frame.f_locals["self"])
        frame = frame.f_back
    return modules


class Layers:
    def __init__(self) -> None:
        self._names: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._uses: Counter[str] = Counter()
        self._layer_of_node: dict[int, str] = {}

    def current(self) -> tuple[str, bool]:
        """The layer's name, and whether this is its backward pass. A checkpoint's second run counts as forward."""
        modules = _running_modules()
        node = None if modules else torch._C._current_autograd_node()
        if node is not None:
            layer = self._layer_of_node.get(node._sequence_nr(), "")
        else:
            layer = self._name(modules) if modules else ""
        # Autograd has just made the node that will compute this operator's gradients, if it makes one at all.
        self._layer_of_node.setdefault(torch._C._autograd._get_sequence_nr() - 1, layer)
        return layer, node is not None

    def _name(self, modules: list[Any]) -> str:
        """An outermost module goes by its class. Names that another model has taken get `#2` and so on."""
        for outer in reversed(modules):
            if outer in self._names:
                continue
            for path, module in outer.named_modules():
                if module not in self._names:
                    name = path or type(module).__name__
                    self._uses[name] += 1
                    self._names[module] = name if self._uses[name] == 1 else f"{name}#{self._uses[name]}"
        return self._names[modules[0]]
