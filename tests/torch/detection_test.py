"""verify() finds planted defects, and takes nothing that a sound card does for one."""

import itertools
import random

import torch
from support import Defect, Seeded, aten, check_of, codes_of, flip, in_band, in_one_unit, left_out_of, once, verified
from torch.nn import functional

WRONG = [("operator-wrong", "replace")]
WRONG_ONCE = [("operator-wrong", "retest")]
library = torch.library.Library("lab", "DEF")
library.impl(library.define("double(Tensor x) -> Tensor"), lambda x: x + x, "CPU")
library.impl(library.define("padded(Tensor x) -> Tensor"), lambda x: padded(x), "CPU")
library.impl(library.define("drop(Tensor x) -> Tensor"), lambda x: x * (torch.rand_like(x) > 0.01), "CPU")
library.impl(library.define("slots(Tensor x) -> Tensor"), lambda x: x.argsort(), "CPU")


def padded(x):
    """Its last element is never written, and holds whatever was there."""
    out = torch.empty(len(x) + 1)
    out[:-1] = x
    if not torch.are_deterministic_algorithms_enabled():
        out[-1] = random.random()
    return out


def backward(function, *shapes):
    operands = [torch.randn(shape, requires_grad=True) for shape in shapes]
    change = torch.randn(function(*operands).shape)
    return lambda: torch.autograd.grad(function(*operands), operands, change)


def update(**how):
    weights = [torch.randn(40, 16, requires_grad=True) for _ in range(3)]
    for one in weights:
        one.grad = torch.randn(40, 16)
    return torch.optim.AdamW(weights, **how).step


def families():
    """By operator, a piece of work that calls it."""
    rows, picks = torch.randn(24, 16), torch.randint(24, (24,))
    attention = backward(functional.scaled_dot_product_attention, *[(2, 2, 8, 16)] * 3)
    norm = backward(lambda x, w: functional.layer_norm(x, [16], w), (3, 8, 16), 16)
    softmax = backward(lambda x: x.softmax(-1), (24, 10))
    fp8 = rows.to(torch.float8_e4m3fn)
    return {
        aten.mm: backward(torch.mm, (24, 16), (16, 8)),
        aten.addmm: backward(functional.linear, (4, 16), (32, 16), 32),
        aten.bmm: backward(torch.bmm, (3, 8, 16), (3, 16, 8)),
        aten._scaled_mm: lambda: torch._scaled_mm(
            fp8, fp8.t(), torch.ones(()), torch.ones(()), out_dtype=torch.float32
        ),
        aten.convolution: backward(functional.conv2d, (3, 2, 8, 8), (4, 2, 3, 3)),
        aten._scaled_dot_product_flash_attention_for_cpu: attention,
        aten._scaled_dot_product_flash_attention_for_cpu_backward: attention,
        aten.native_layer_norm: norm,
        aten.native_layer_norm_backward: norm,
        aten.mean: lambda: functional.rms_norm(rows, [16]),
        aten._softmax: softmax,
        aten._softmax_backward_data: softmax,
        aten.scatter_add: lambda: rows.scatter_add(0, picks[:, None].expand(24, 16), rows),
        aten.index_add_: lambda: rows.clone().index_add_(0, picks, rows),
        aten.index_put: backward(lambda x: x[picks], (24, 16)),
        aten.embedding_dense_backward: backward(lambda w: functional.embedding(picks, w), (24, 16)),
        aten.gelu: lambda: functional.gelu(rows),
        aten.addcdiv_: update(foreach=False),
        aten._foreach_addcdiv_: update(foreach=True),
        aten._fused_adamw_: update(fused=True),
    }


class Defects(Seeded):
    def test_a_low_bit_that_one_unit_always_spoils_is_found_in_every_family(self):
        for operator, work in families().items():
            with self.subTest(str(operator)):
                self.assertEqual(codes_of(verified(work)), [])
                # Of a convolution, and in fp8, a bit that rounding could change is found only on a GPU's other units.
                bit = 25 if operator in (aten.convolution, aten._scaled_mm) else 0
                with Defect(operator, in_one_unit(bit=bit)):
                    report = verified(work)
                self.assertEqual(codes_of(report), WRONG)
                self.assertIn(str(operator), report.findings[0].message)

    def test_one_wrong_bit_in_the_jobs_run_or_in_the_second_is_found_in_every_family(self):
        for (operator, work), launch in itertools.product(families().items(), (0, 1)):
            with self.subTest(str(operator), launch=launch), Defect(operator, once(launch)):
                report = verified(work)
                self.assertEqual(codes_of(report), WRONG_ONCE)
                self.assertEqual(check_of(report)["errors"], 1)
                self.assertEqual("the job's own" in report.findings[0].message, launch == 0)

    def test_a_defect_that_the_data_sets_off_is_found_though_a_plain_second_run_repeats_it(self):
        for dtype in (torch.float32, torch.bfloat16):
            left, right = torch.rand(64, 16, dtype=dtype) / 20, torch.rand(16, 16, dtype=dtype)
            sound = left @ right
            with self.subTest(dtype), Defect(aten.mm, in_band(0.125, 0.25)):
                self.assertFalse(torch.equal(left @ right, sound))
                self.assertTrue(torch.equal(left @ right, left @ right))
                self.assertEqual(codes_of(verified(lambda a=left, b=right: a @ b)), WRONG)

    def test_a_wrong_bit_at_either_end_of_a_long_rolled_result_is_found_and_a_sound_one_passes(self):
        tall, wide = torch.randn(2048, 2, dtype=torch.bfloat16), torch.randn(2, 2052, dtype=torch.bfloat16)
        for left, right in (tall, wide), (wide.t(), tall.t()), (tall[:3], wide[:, :1027]):
            self.assertEqual(codes_of(verified(lambda a=left, b=right: a @ b)), [])
        for place in (0, -1):
            with Defect(aten.mm, once(place=place)):
                self.assertEqual(codes_of(verified(lambda: tall[:3] @ wide)), WRONG_ONCE)

    def test_a_nan_in_place_of_a_number_is_wrong_and_the_jobs_own_nans_are_not(self):
        rows = torch.randn(24, 16)
        with Defect(aten.mm, lambda output, launch: output[0].fill_(torch.nan)):
            self.assertEqual(codes_of(verified(lambda: rows @ rows.t())), WRONG)
        rows[3, 3] = torch.nan
        with Defect(aten.mm, lambda output, launch: flip(output, 3) if launch == 0 else None):
            self.assertEqual(codes_of(verified(lambda: rows @ rows.t())), [])

    def test_a_scatter_that_may_add_in_any_order_is_judged_by_its_deterministic_form(self):
        def in_any_order(output, launch):
            if not torch.are_deterministic_algorithms_enabled():
                flip(output, launch % 7)

        self.addCleanup(torch.set_num_threads, 1)
        torch.set_num_threads(2)
        work = families()[aten.scatter_add]
        with Defect(aten.scatter_add, in_any_order):
            report = verified(lambda: work().neg())
        self.assertEqual((codes_of(report), left_out_of(report)), ([], {"aten.scatter_add"}))
        with Defect(aten.scatter_add, in_one_unit(bit=25)):
            self.assertEqual(codes_of(verified(work)), WRONG)

    def test_a_nan_or_a_gross_error_in_the_jobs_run_is_found_though_it_may_add_in_any_order(self):
        def to_nan(output, launch):
            if launch == 0:
                output.view(-1)[5] = torch.nan

        self.addCleanup(torch.set_num_threads, 1)
        torch.set_num_threads(2)
        for operator, spoil in itertools.product((aten.convolution, aten.index_add_), (to_nan, once(bit=30))):
            work = families()[operator]
            with self.subTest(str(operator)), Defect(operator, spoil):
                self.assertEqual(codes_of(verified(work)), WRONG_ONCE)


class Rounding(Seeded):
    def test_a_product_that_splits_the_sums_of_its_last_rows_is_no_alarm(self):
        class SplitsLastRows(Defect):
            def __torch_dispatch__(self, function, types, args=(), kwargs=None):
                result = function(*args, **(kwargs or {}))
                if function is aten.mm.default:
                    left, right = args
                    result[-8:] = left[-8:, :300] @ right[:300] + left[-8:, 300:] @ right[300:]
                return result

        for dtype in (torch.float32, torch.bfloat16, torch.float16):
            left, right = torch.randn(64, 1000, dtype=dtype), torch.randn(1000, 16, dtype=dtype)
            with self.subTest(dtype), SplitsLastRows(None, None):
                self.assertFalse(torch.equal((left.roll(9, 0) @ right).roll(-9, 0), left @ right))
                report = verified(lambda a=left, b=right: a @ b)
                self.assertEqual((codes_of(report), left_out_of(report)), ([], set()))

    def test_a_scatter_whose_terms_cancel_in_another_order_is_no_alarm(self):
        self.addCleanup(torch.set_num_threads, 1)
        torch.set_num_threads(2)
        terms, places = torch.tensor([1, 1e-8, -1]), torch.zeros(3, dtype=torch.long)
        with Defect(aten.index_add, lambda output, launch: output.fill_(1e-8) if launch == 0 else None):
            self.assertEqual(codes_of(verified(lambda: torch.zeros(1).index_add(0, places, terms).neg())), [])

    def test_a_result_that_does_not_follow_the_roll_is_no_alarm(self):
        rows = torch.randn(24, 16)
        with Defect(aten.gelu, lambda output, launch: output.copy_(output.flatten().sort().values.view(24, 16))):
            self.assertEqual(codes_of(verified(lambda: functional.gelu(rows))), [])

    def test_odd_sizes_and_layouts_are_no_alarm_with_one_thread_or_two(self):
        self.addCleanup(torch.set_num_threads, 1)

        def work():
            for dtype, (rows, width) in itertools.product((torch.float32, torch.bfloat16), ((7, 19), (131, 333))):
                x = torch.randn(rows, width + 3, dtype=dtype)[:, 3:].requires_grad_()
                y = functional.gelu(x.contiguous()).lerp(x.contiguous(), 0.3).t().tanh().t()
                y = functional.layer_norm(y, [width]).log_softmax(-1) @ x.t() + x[:1, :1].expand(rows, 5) @ x[:5, :rows]
                y.unfold(1, 3, 1).exp().mean(-1).sum().backward()

        for threads in (1, 2):
            torch.set_num_threads(threads)
            report = verified(work)
            self.assertEqual((codes_of(report), left_out_of(report) - {"aten.unfold_backward"}), ([], set()))


class Overlaps(Seeded):
    def test_an_average_of_tied_weights_and_a_shift_in_place_are_no_alarm(self):
        tied, other, rows = torch.randn(3, 8, 32)

        def work():
            torch._foreach_lerp_([tied, other, tied[:]], [rows] * 3, 0.1)
            rows[:, 1:] += rows[:, :-1]
            rows.neg()

        report = verified(work)
        self.assertEqual(codes_of(report), [])
        self.assertEqual(left_out_of(report), {"aten._foreach_lerp_.Scalar", "aten.add_.Tensor"})
        with Defect(aten._foreach_lerp_, in_one_unit()):
            self.assertEqual(verified(work).verdict, "fail")

    def test_the_jobs_own_run_is_judged_where_operands_interleave_or_are_the_same(self):
        rows = torch.randn(8, 32)
        for target, factor in (rows[:, :16], rows[:, 16:]), (rows, rows):
            with Defect(aten.mul_, once()):
                self.assertEqual(codes_of(verified(lambda a=target, b=factor: a.mul_(b))), WRONG_ONCE)


class Libraries(Seeded):
    def judge(self, spoil, operator=torch.ops.lab.double, **options):
        rows = torch.randn(4096)
        with Defect(operator, spoil):
            report = verified(lambda: operator(rows).neg(), **options)
        return codes_of(report), left_out_of(report)

    def test_an_error_beyond_rounding_is_found(self):
        self.assertEqual(self.judge(once(bit=23)), (WRONG_ONCE, set()))
        self.assertEqual(self.judge(lambda output, launch: flip(output, launch, 23)), (WRONG_ONCE, set()))

    def test_a_low_bit_is_a_warning_unless_the_operator_is_said_to_be_repeatable(self):
        self.assertEqual(self.judge(once()), ([("operator-varied", "retest")], {"lab.double"}))
        self.assertEqual(self.judge(once(), repeatable="lab.*"), (WRONG_ONCE, set()))

    def test_what_differs_by_design_is_listed_and_is_no_alarm(self):
        def own_dropout(output, launch):
            output.mul_(torch.tensor([random.random() > 0.1 for _ in output]))

        def slots_as_they_come(output, launch):
            if launch == 0:
                output[:2] = output[:2].flip(0)

        self.assertEqual(self.judge(lambda output, launch: flip(output, launch)), ([], {"lab.double"}))
        self.assertEqual(self.judge(own_dropout), ([], {"lab.double"}))
        self.assertEqual(self.judge(slots_as_they_come, torch.ops.lab.slots), ([], {"lab.slots"}))

    def test_unwritten_elements_and_pytorchs_random_numbers_are_verified_and_no_alarm(self):
        for operator in (torch.ops.lab.padded, torch.ops.lab.drop):
            self.assertEqual(self.judge(lambda output, launch: None, operator), ([], set()))

    def test_an_operator_that_skip_names_runs_once(self):
        with Defect(torch.ops.lab.double, once(launch=1, bit=30)) as defect:
            report = verified(lambda: torch.ops.lab.double(torch.randn(8)).neg(), skip=["lab.double"])
        self.assertEqual((defect.launches, codes_of(report), left_out_of(report)), (1, [], {"lab.double"}))
