"""Which layer of a model is running, forward or backward.

Modules are found on Python's stack. Global module hooks would slow down every module, and see other threads' too.
"""

from __future__ import annotations

import inspect
import weakref
from collections import Counter, OrderedDict
from collections.abc import Iterator
from types import FrameType
from typing import Any

import torch

_MODULE_CALL = torch.nn.Module._call_impl.__code__
_BACKWARD_CALL = torch.autograd.graph._engine_run_backward.__code__
_MOST_NODES = 1 << 18  # Far more products than one step of training has.


def _frames() -> Iterator[FrameType]:
    """Innermost first. Those that only wait for a backward pass to end are left out."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not _BACKWARD_CALL:
        yield frame
        frame = frame.f_back


def _models() -> list[Any]:
    """The modules that have any method running, such as `generate`. The outermost is first."""
    owners = (frame.f_locals.get("self") for frame in _frames() if frame.f_code.co_varnames[:1] == ("self",))
    return [owner for owner in owners if isinstance(owner, torch.nn.Module) and "_modules" in vars(owner)][::-1]


class Layers:
    def __init__(self) -> None:
        self._names: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._uses: Counter[str] = Counter()
        self._layer_of_node: OrderedDict[int, str] = OrderedDict()

    def current(self) -> tuple[str, bool]:
        """The layer's name, and whether this is its backward pass. A checkpoint's second run counts as forward."""
        module = next((frame.f_locals["self"] for frame in _frames() if frame.f_code is _MODULE_CALL), None)
        node = None if module is not None else torch._C._current_autograd_node()
        if node is not None:
            layer = self._layer_of_node.get(node._sequence_nr(), "")
        else:
            layer = "" if module is None else self._name(module)
        # Autograd has just made the node that will compute this operator's gradients, if it makes one at all.
        self._layer_of_node.setdefault(torch._C._autograd._get_sequence_nr() - 1, layer)
        if len(self._layer_of_node) > _MOST_NODES:
            self._layer_of_node.popitem(last=False)
        return layer, node is not None

    def _name(self, layer: Any) -> str:
        """An outermost module goes by its class. Names that another model has taken get `#2` and so on."""
        if layer in self._names:
            return self._names[layer]
        for outer in _models():
            if outer in self._names:
                continue
            for path, module in outer.named_modules():
                if module not in self._names:
                    name = path or type(module).__name__
                    self._uses[name] += 1
                    self._names[module] = name if self._uses[name] == 1 else f"{name}#{self._uses[name]}"
        return self._names[layer]
