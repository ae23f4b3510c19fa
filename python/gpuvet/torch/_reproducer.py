"""Saves a wrong call's inputs, beside a script that repeats it."""

import os
import tempfile
from pathlib import Path

import torch

from ._call import Call, each_tensor
from ._tensors import copy_of

SCRIPT = '''"""Repeats a call that gpuvet found wrong. CUDA_VISIBLE_DEVICES chooses the card.

If the operator is a library's, import that library here.
"""

import copy
import operator
from pathlib import Path

import gpuvet.torch
import torch

device = "{device}"
name, args, kwargs = torch.load(Path(__file__).with_suffix(".pt"), map_location=device, weights_only=False)
with torch.no_grad(), gpuvet.torch.verify(device) as verifier:
    for _ in range(100):
        operator.attrgetter(name)(torch.ops)(*copy.deepcopy(args), **copy.deepcopy(kwargs))
print(verifier.report)
'''


def save_call(call: Call, folder: Path) -> Path:
    """Returns the script. Ranks may share the folder."""
    # A copy leaves behind the rest of a view's storage.
    copies = {name: each_tensor(value, copy_of) for name, value in call.before.items()}
    args, kwargs = call.split({name: None if isinstance(one, torch.Generator) else one for name, one in copies.items()})
    handle, name = tempfile.mkstemp(".pt", "wrong-call-", folder)
    with os.fdopen(handle, "wb") as file:
        torch.save((str(call.function), args, kwargs), file)
    script = Path(name).with_suffix(".py")
    script.write_text(SCRIPT.format(device=call.card.device.type))
    return script
