"""Names the module that an operator works for, from the call stack. Hooks would change what torch.compile builds."""

import os
import sys
from types import FrameType
from typing import Any

import torch

MODULE_CALL = torch.nn.Module._call_impl.__code__
OPTIMISER_FOLDER = os.path.dirname(torch.optim.__file__)


class ModuleNames:
    def __init__(self) -> None:
        self.paths: dict[int, dict[int, str]] = {}  # by the identities of the outermost module and of one in it
        self.of_nodes: dict[int, str] = {}  # by the number of the node that autograd made for an operator

    def path_of(self, module: Any, root: Any) -> str:
        if id(root) not in self.paths:
            self.paths[id(root)] = {id(one): path for path, one in root.named_modules()}
        path = self.paths[id(root)].get(id(module))
        return f"{path} ({type(module).__name__})" if path else type(module).__name__

    def current(self) -> str:
        """Empty outside any module. It must be called for each forward operator, to name its backward ones."""
        callers = []
        frame: FrameType | None = sys._getframe()
        while frame is not None:
            code = frame.f_code
            if code is MODULE_CALL:
                callers.append(frame)
            elif not callers and code.co_filename.startswith(OPTIMISER_FOLDER):
                return "the optimiser"
            frame = frame.f_back
        name = self.path_of(callers[0].f_locals["self"], callers[-1].f_locals["self"]) if callers else ""
        node = torch._C._current_autograd_node()
        if node is None:
            self.of_nodes.setdefault(torch._C._autograd._get_sequence_nr() - 1, name)
            return name
        forward = name or self.of_nodes.get(node._sequence_nr())
        return f"the backward pass of {forward}" if forward else "the backward pass"
