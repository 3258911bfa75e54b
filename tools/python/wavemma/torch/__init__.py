"""PyTorch's matrix products with an AMD GPU's arithmetic. See docs/torch.md.

with wavemma.torch.emulate("mi300x") as emulation:
    model(inputs).loss.backward()
print(emulation)

with wavemma.torch.report("mi250", against="mi300x") as report:
    model(inputs).loss.backward()
print(report)
"""

from wavemma.torch._emulation import Emulation, emulate
from wavemma.torch._layer_errors import LayerErrors, TargetErrors
from wavemma.torch._products import Call, Omission, Product
from wavemma.torch._report import Report, report

__all__ = ["Call", "Emulation", "LayerErrors", "Omission", "Product", "Report", "TargetErrors", "emulate", "report"]
