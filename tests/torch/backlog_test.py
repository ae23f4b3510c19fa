"""verify() on a card that is behind the host, so that the job goes on before a call's two runs are compared."""

import weakref
from unittest import mock

import gpuvet.torch
import torch
from gpuvet.torch._card import Card
from gpuvet.torch._model import ON_PROCESSOR, make_model, make_step
from support import Defect, Seeded, aten, check_of, codes_of, in_one_unit, left_out_of, once, verified
from torch.utils._python_dispatch import TorchDispatchMode

CPU = torch.device("cpu")


def overwrite_unseen(*tensors):
    """As a bare Triton kernel does, and then as FSDP does."""
    for tensor in tensors:
        with torch._C._DisableTorchDispatch():
            tensor.fill_(3)
            tensor.untyped_storage().resize_(0)


class Tf32(TorchDispatchMode):
    """A sound card's products, whose last rows split their sums."""

    is_forbidden = False  # as in the gradients of linalg, where no setting shows it

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function is not aten.mm.default:
            return function(*args, **(kwargs or {}))
        is_on = torch.backends.cuda.matmul.fp32_precision == "tf32" and not self.is_forbidden
        left, right = ((one.view(torch.int32) & -8192).view(torch.float32) if is_on else one for one in args)
        result = left @ right
        result[-8:] = left[-8:, :30] @ right[:30] + left[-8:, 30:] @ right[30:]
        return result


class Behind(Seeded):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(Card, "is_behind", return_value=True))
        self.enterContext(mock.patch("gpuvet.torch._checker.uses_compiler", return_value=False))  # other tests do

    def test_a_wrong_bit_is_settled_on_the_calls_own_data_though_the_job_has_overwritten_and_freed_it(self):
        for spoil, action in (once(0), "retest"), (once(1), "retest"), (in_one_unit(), "replace"):
            left, right = torch.randn(24, 19)[:, 3:], torch.randn(8, 16).t()
            with Defect(aten.mm, spoil) as defect, gpuvet.torch.verify(raises=False) as verifier:
                overwrite_unseen(left @ right, left, right)
                self.assertEqual(defect.launches, 2)
            self.assertEqual(codes_of(verifier.report), [("operator-wrong", action)])
            self.assertEqual(check_of(verifier.report)["errors"], 1)

    def test_another_order_of_adding_is_no_alarm_though_the_job_has_changed_the_data_and_the_settings(self):
        matmul = torch.backends.cuda.matmul

        class SplitsLastRows(Defect):
            def __torch_dispatch__(self, function, types, args=(), kwargs=None):
                result = function(*args, **(kwargs or {}))
                if function is aten.mm.default and matmul.allow_bf16_reduced_precision_reduction:
                    left, right = args
                    result[-8:] = left[-8:, :300] @ right[:300] + left[-8:, 300:] @ right[300:]
                return result

        self.addCleanup(setattr, matmul, "allow_bf16_reduced_precision_reduction", True)
        left, right = torch.randn(64, 1000), torch.randn(1000, 16)
        with SplitsLastRows(None, None), torch.autocast("cpu"), gpuvet.torch.verify() as verifier:
            with torch.autocast("cpu", enabled=False):
                overwrite_unseen(left @ right, left, right)
            matmul.allow_bf16_reduced_precision_reduction = False
        self.assertEqual((codes_of(verifier.report), left_out_of(verifier.report)), ([], set()))
        self.assertIn("rolled", " ".join(check_of(verifier.report)["notes"]))
        self.assertFalse(matmul.allow_bf16_reduced_precision_reduction)

    def test_a_step_has_as_many_calls_verified_and_a_fault_in_it_names_its_module(self):
        def step():
            torch.manual_seed(0)
            make_step(make_model(ON_PROCESSOR, CPU), ON_PROCESSOR, CPU)()

        deferred = verified(step)
        with mock.patch.object(Card, "is_behind", return_value=False):
            calls = check_of(verified(step))["metrics"]["verified_calls"]
        self.assertEqual((codes_of(deferred), check_of(deferred)["metrics"]["verified_calls"]), ([], calls))
        with Defect(aten.native_layer_norm_backward, once()):
            self.assertIn("the backward pass of 1.first_norm", verified(step).findings[0].message)

    def test_a_fault_is_logged_before_the_job_reads_a_value_and_is_raised_if_the_job_raises(self):
        rows = torch.randn(8, 8)
        with Defect(aten.mm, once()), gpuvet.torch.verify(raises=False), self.assertLogs("gpuvet", "ERROR"):
            float((rows @ rows).sum())
        with self.assertRaises(gpuvet.Failure), Defect(aten.mm, once()), gpuvet.torch.verify():
            rows @ rows
            raise FloatingPointError

    def test_a_wrong_index_is_settled_before_the_job_uses_it(self):
        rows = torch.randn(8, 8)
        with Defect(aten.max, once(bit=20), result=1):
            with gpuvet.torch.verify(raises=False), self.assertLogs("gpuvet", "ERROR"):
                rows.max(0)

    def test_deferred_calls_keep_to_their_share_of_the_memory_and_make_way_for_the_job(self):
        seconds = []

        def is_held():
            return [one() is not None for one in seconds]

        def keep(output, launch):
            seconds.extend([weakref.ref(output)] * (launch % 2))

        def exhaust(output, launch):
            if any(is_held()):
                raise torch.OutOfMemoryError

        rows = torch.randn(64, 64)  # a call holds three times its 16 KiB
        with Defect(aten.tril, keep), Defect(aten.triu, exhaust), gpuvet.torch.verify(memory="400K") as verifier:
            for _ in range(4):
                rows.tril()
            self.assertEqual(is_held(), [False, False, True, True])
            rows.triu()
        self.assertEqual(check_of(verifier.report)["metrics"]["verified_calls"], 5)

    def test_a_product_is_no_alarm_though_pytorch_turns_tf32_off_or_on_unseen(self):
        self.addCleanup(setattr, torch.backends.cuda.matmul, "fp32_precision", "none")
        torch.backends.cuda.matmul.fp32_precision = "tf32"
        left, right = torch.randn(64, 96), torch.randn(96, 16)
        for is_forbidden in (False, True):
            with Tf32() as card, gpuvet.torch.verify(raises=False) as verifier:
                card.is_forbidden = is_forbidden
                left @ right
                card.is_forbidden = not is_forbidden
            self.assertEqual((codes_of(verifier.report), left_out_of(verifier.report)), ([], set()))

    def test_a_precision_that_the_job_sets_later_is_no_alarm_and_stays_inherited_or_its_own(self):
        matmul = torch.backends.cuda.matmul
        self.addCleanup(setattr, matmul, "fp32_precision", "none")
        self.addCleanup(setattr, torch.backends, "fp32_precision", "none")
        left, right = torch.randn(64, 96), torch.randn(96, 16)
        for own in ("none", "tf32"):
            with Tf32(), gpuvet.torch.verify(raises=False) as verifier:
                left @ right
                torch.backends.fp32_precision, matmul.fp32_precision = "tf32", own
            self.assertEqual((codes_of(verifier.report), torch.backends.fp32_precision), ([], "tf32"))
            torch.backends.fp32_precision = "none"
            self.assertEqual(matmul.fp32_precision, own)

    def test_a_product_that_there_is_no_room_to_settle_is_no_pass_unless_it_differs_by_rounding(self):
        def judge(card, left, right):
            with mock.patch.object(Card, "free_bytes", return_value=800 << 20) as free, card:
                with gpuvet.torch.verify(raises=False) as verifier:
                    left.neg()
                    left @ right
                    free.return_value = 0
            self.assertEqual(left_out_of(verifier.report), {"aten.mm"})
            return verifier.report.verdict

        left, right = torch.randn(1200, 48), torch.randn(48, 512)
        for spoil in once(bit=30), once(launch=1, place=-1, bit=22):
            self.assertEqual(judge(Defect(aten.mm, spoil), left, right), "inconclusive")
        self.assertEqual(judge(Tf32(), left, right), "pass")
        cancelling = torch.cat([left, -left], 1), torch.cat([right, right])
        self.assertEqual(judge(Tf32(), *cancelling), "pass")

    def test_a_card_that_cannot_build_the_copying_kernel_compares_at_once(self):
        rows = torch.randn(24, 16)
        with mock.patch.object(Card, "copy_if", side_effect=RuntimeError("nvrtc")) as copy_if:
            with Defect(aten.mm, in_one_unit()):
                report = verified(lambda: (rows @ rows.t()).neg())
        self.assertEqual(codes_of(report), [("operator-wrong", "replace")])
        self.assertEqual((left_out_of(report), copy_if.call_count), (set(), 1))

    def test_a_call_that_is_tried_again_for_lack_of_memory_draws_the_same_numbers(self):
        rows = torch.randn(8, 8)
        for operator, draw in (
            (aten.native_dropout, lambda: torch.native_dropout(rows.neg(), 0.5, True)[0]),
            (aten.normal_, lambda: rows.neg().normal_()),
        ):
            torch.manual_seed(1)
            plain = draw().tolist(), torch.rand(()).item()
            torch.manual_seed(1)
            exhaust_once = mock.Mock(side_effect=[torch.OutOfMemoryError, None, None])
            with self.subTest(str(operator)):
                with Defect(operator, exhaust_once), gpuvet.torch.verify():
                    drawn = draw()
                self.assertEqual((drawn.tolist(), torch.rand(()).item()), plain)

    def test_a_random_call_that_is_left_out_does_not_overtake_the_deferred_calls(self):
        rows = torch.randn(8, 8)
        with Defect(aten.mm, once()), gpuvet.torch.verify(raises=False, skip="aten.native_dropout"):
            with self.assertLogs("gpuvet", "ERROR"):
                torch.native_dropout(rows @ rows, 0.5, True)

    def test_the_comparisons_are_read_though_no_memory_is_left(self):
        rows = torch.randn(8, 8)
        with mock.patch("torch.stack", side_effect=torch.OutOfMemoryError), Defect(aten.mm, once()):
            report = verified(lambda: (rows @ rows).neg().argmax(0).cumsum(0))
        self.assertEqual((codes_of(report), left_out_of(report)), ([("operator-wrong", "retest")], set()))

    def test_a_report_within_the_block_has_the_deferred_calls_and_the_block_goes_on(self):
        rows = torch.randn(8, 8)
        with Defect(aten.mm, once()), gpuvet.torch.verify(raises=False) as verifier:
            rows @ rows
            self.assertEqual(codes_of(verifier.report), [("operator-wrong", "retest")])
            rows.neg()
        self.assertEqual(check_of(verifier.report)["metrics"]["calls"], 2)
