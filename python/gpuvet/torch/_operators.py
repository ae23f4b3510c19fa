"""What is known of each operator: whether it may run twice, what it writes, and whether it repeats its bits."""

import enum
import fnmatch
import functools
import re
from dataclasses import dataclass
from typing import Any

import torch


class Repeats(enum.Enum):
    """What two runs with the same arguments give on a sound card."""

    ALWAYS = enum.auto()  # the same bits
    ON_REQUEST = enum.auto()  # the same bits, under torch.use_deterministic_algorithms
    ROUGHLY = enum.auto()  # the same but for rounding, which is all that a library's kernel promises
    UNKNOWN = enum.auto()  # perhaps anything, unless it is asked to be deterministic


def names(text: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, text.split())))


# These patterns are for PyTorch's own operators, without the underscore that ends the name of one that works in place.
PRODUCTS = names("mm addmm bmm baddbmm _addmm_activation _scaled_mm _int_mm mv addmv dot")
ATTENTION = names("_scaled_dot_product_*attention* _flash_attention_* _efficient_attention_* _cudnn_attention_*")
OPTIMISERS = names("_fused_adam _fused_adamw _fused_sgd _fused_adagrad")
# Not topk or sort, which may break ties in any way.
ALWAYS = names(
    """_foreach_* native_layer_norm* _fused_rms_norm* native_group_norm* native_batch_norm* _native_batch_norm_legit*
    _softmax* _log_softmax* _safe_softmax nll_loss_forward nll_loss_backward mse_loss* native_dropout* _to_copy copy
    cat stack index index_select gather embedding tril triu flip roll repeat constant_pad_nd masked_fill
    slice_backward select_backward gelu* silu* threshold* max_pool2d_with_indices avg_pool2d _adaptive_avg_pool2d
    bernoulli normal uniform sum mean amax amin max min argmax argmin linalg_vector_norm var var_mean std"""
)
ON_REQUEST = names(
    """scatter scatter_add index_add index_copy index_put _index_put_impl embedding_dense_backward convolution
    convolution_backward"""
)
# Those of them whose order changes only the rounding. In the others, it decides which of several writes stays.
ADDING = names("scatter_add index_add embedding_dense_backward convolution convolution_backward")
VENDOR_NORMS = names("cudnn_batch_norm* miopen_batch_norm* _batch_norm_with_update batch_norm_backward")
# They compute nothing, or leave their results unwritten.
IDLE = names(
    """*empty* zeros_like ones_like full_like new_zeros new_ones new_full fill zero record_stream resize* set
    _unsafe_view"""
)
# They write to a workspace or a dropout state that they do not declare.
STATEFUL = names("*_rnn *_rnn_* *rnn_layer*")
# A second run would send again, or wait for ranks that run it once.
COMMUNICATION = names("*c10d* symm_mem _dtensor fsdp profiler prim inductor")
# Batch norms update these, and do not declare it.
RUNNING_STATISTICS = ("running_mean", "running_var")
COMPOSITE = "CompositeImplicitAutograd"


@dataclass(frozen=True)
class Operator:
    name: str  # aten.add_.Tensor
    stem: str  # add; empty for a library's operator
    arguments: tuple[str, ...]
    written: tuple[str, ...]
    returned: tuple[int, ...]  # the places of the results that are compared; written arguments are too
    repeats: Repeats
    is_ignored: bool  # it is no part of the step's arithmetic
    is_view: bool  # it takes no memory, and calls no other operator
    is_composite: bool  # of other operators, which reach a dispatch mode only under inference_mode
    is_deferrable: bool  # it changes no operand, and no setting but those of `Settings` chooses its kernel
    may_overtake: bool  # the deferred comparisons: it can be tried again if their memory is what it lacks
    is_product: bool
    is_stateful: bool
    is_random: bool
    is_elementwise: bool
    takes_lists: bool  # it does the same to each index of its lists, as an optimiser does
    unrepeatable_part: str | None  # a result that is not compared for that reason


def is_elementwise(packet: Any) -> bool:
    return packet is not None and any(torch.Tag.pointwise in getattr(packet, one).tags for one in packet.overloads())


def has_ordered_gradient(stem: str, is_deterministic: bool) -> bool:
    """On a GPU, attention adds the gradient of its queries atomically. cuDNN's does so even when asked not to."""
    return "for_cpu" in stem or (is_deterministic and "cudnn" not in stem)


def repeats_of(stem: str, elementwise: bool, is_deterministic: bool) -> Repeats:
    if not stem or VENDOR_NORMS.match(stem):
        return Repeats.ROUGHLY
    if ATTENTION.match(stem):
        if not stem.startswith("_scaled"):
            return Repeats.ROUGHLY  # for sequences of several lengths, whose padding it leaves unwritten
        return (
            Repeats.ALWAYS
            if "backward" not in stem or has_ordered_gradient(stem, is_deterministic)
            else Repeats.ROUGHLY
        )
    if PRODUCTS.match(stem):
        return Repeats.ON_REQUEST if torch.version.hip else Repeats.ALWAYS  # rocBLAS may add atomically
    if ON_REQUEST.match(stem):
        return Repeats.ON_REQUEST
    return Repeats.ALWAYS if elementwise or ALWAYS.match(stem) else Repeats.UNKNOWN


@functools.cache
def operator_of(function: Any, is_deterministic: bool) -> Operator:
    schema = function._schema
    stem = function.overloadpacket.__name__.removesuffix("_") if function.namespace == "aten" else ""
    written = tuple(
        one.name
        for one in schema.arguments
        if one.is_write or (stem and "backward" not in stem and one.name in RUNNING_STATISTICS)
    )
    returned = [place for place, one in enumerate(schema.returns) if not one.alias_info and "Tensor" in str(one.type)]
    unrepeatable_part = None
    if ATTENTION.match(stem) and "backward" not in stem:
        returned = returned[:1]  # the others are padded, or are the generator's state
    elif ATTENTION.match(stem):
        is_ordered = has_ordered_gradient(stem, is_deterministic)
        returned = returned[:3] if is_ordered else returned[1:3]
        unrepeatable_part = None if is_ordered else "the gradient of its queries is not repeatable"
    elif VENDOR_NORMS.match(stem):
        returned = returned[:3]  # the fourth is a workspace
    has_packed_list = any(one.name == "scalars" and str(one.type) == "Tensor" for one in schema.arguments)
    takes_lists = (stem.startswith("_foreach_") and not has_packed_list) or bool(OPTIMISERS.match(stem))
    single = getattr(torch.ops.aten, stem.removeprefix("_foreach_"), None) if stem else None
    elementwise = bool(OPTIMISERS.match(stem)) or (
        is_elementwise(single) if takes_lists else bool(stem) and torch.Tag.pointwise in function.tags
    )
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, function.name())
    is_ignored = (
        not (written or returned)
        or bool(IDLE.match(stem) or COMMUNICATION.match(function.namespace))
        or torch.Tag.inplace_view in function.tags
    )
    repeats = repeats_of(stem, elementwise, is_deterministic)
    is_deferrable = (repeats is Repeats.ALWAYS or stem.startswith("_scaled_dot")) and not (written or takes_lists)
    return Operator(
        name=str(function).removesuffix(".default"),
        stem=stem,
        arguments=tuple(one.name for one in schema.arguments),
        written=written,
        returned=tuple(returned),
        repeats=repeats,
        is_ignored=is_ignored,
        is_view=stem == "_unsafe_view" or (bool(stem) and function.is_view and not has_kernel(COMPOSITE)),
        is_composite=not is_ignored
        and has_kernel(COMPOSITE)
        and not any(
            map(has_kernel, ("CPU", "CUDA", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"))
        ),
        is_deferrable=is_deferrable,
        may_overtake=is_deferrable or bool(IDLE.match(stem)) or (bool(stem) and function.is_view),
        is_product=bool(PRODUCTS.match(stem)),
        is_stateful=bool(STATEFUL.match(stem)),
        is_random=not stem or torch.Tag.nondeterministic_seeded in function.tags,
        is_elementwise=elementwise,
        takes_lists=takes_lists,
        unrepeatable_part=unrepeatable_part,
    )
