"""Ranks on gloo, forked from this process so that PyTorch is imported once, and faults to plant in one of them."""

import contextlib
import multiprocessing
import os
import signal
import tempfile
import time
from unittest import mock

import gpuvet.torch
import torch
import torch.distributed as dist
from gpuvet.torch._exchange import Exchange
from gpuvet.torch._meeting import Meeting, packed
from gpuvet.torch._model import ON_PROCESSOR, make_model, make_step
from support import flip

COLLECTIVES = ("all_reduce", "all_gather_into_tensor", "all_to_all_single")
torch.optim.AdamW([torch.zeros(1)])  # its imports take seconds


def run_ranks(count, work, hosts=1):
    """What work(rank) returns or raises on each rank that ends, by rank."""
    context = multiprocessing.get_context("fork")
    connected = context.Barrier(count)

    def run(rank, folder, sender):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # gloo prints a line for each group
        dist.init_process_group("gloo", store=dist.FileStore(f"{folder}/store"), rank=rank, world_size=count)
        connected.wait()  # before any rank can freeze
        with mock.patch("socket.gethostname", return_value=f"node{rank * hosts // count}"):
            try:
                sender.send(work(rank))
            except Exception as error:
                sender.send(error)
        signal.pause()

    with tempfile.TemporaryDirectory() as folder:
        pipes = [context.Pipe(duplex=False) for _ in range(count)]
        ranks = [context.Process(target=run, args=(rank, folder, pipes[rank][1])) for rank in range(count)]
        for process in ranks:
            process.start()
        try:
            outcomes = {}
            for rank, (process, (receiver, _)) in enumerate(zip(ranks, pipes)):
                while not receiver.poll(0.05):
                    if os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT):
                        break
                else:
                    outcomes[rank] = receiver.recv()
            return outcomes
        finally:
            for process in ranks:
                process.kill()
                process.join()


def on_every_unit(output, launch):
    """It goes with the value, so the rank repeats it however the work is moved."""
    bits = output.view(torch.int16)
    bits ^= (bits % 64 == 5).to(torch.int16)


def comparing(bad_ranks, defect, **options):
    def work(rank):
        step = new_step()
        with defect if rank in bad_ranks else contextlib.nullcontext():
            return gpuvet.torch.compare_ranks(step, **options)

    return work


def new_step():
    torch.manual_seed(0)
    return make_step(make_model(ON_PROCESSOR, torch.device("cpu")), ON_PROCESSOR, torch.device("cpu"))


@contextlib.contextmanager
def before_sending(change, names=COLLECTIVES):
    """Calls change(data, group) before each of those collectives."""

    def wrapped(collective):
        def call(*tensors, group):
            change(tensors[-1], group)
            return collective(*tensors, group=group)

        return call

    with mock.patch.multiple(dist, **{name: wrapped(getattr(dist, name)) for name in names}):
        yield


def spoils(data, group):
    flip(data, len(data) - 1)


def blocks(data, group):
    time.sleep(1e6)


def freezes(*_):
    os.kill(os.getpid(), signal.SIGSTOP)
    time.sleep(1e6)  # until the signal lands, this thread could still take the store's lock


def collectives_with(bad_ranks, fault, names=COLLECTIVES, **options):
    def work(rank):
        with before_sending(fault, names) if rank in bad_ranks else contextlib.nullcontext():
            return gpuvet.torch.check_collectives(**{"size": "64K"} | options)

    return work


def without_waiting(count, bad, gathering, work):
    """Rank `bad` hangs from that gathering on, or with None only in its exchanges.

    Waits for it end at once, and all others have the whole timeout, so the machine's speed does not matter.
    """
    sound_ranks = multiprocessing.get_context("fork").Barrier(count - 1)
    agree, run = Meeting.agree, Exchange.run

    def agree_at_once(meeting, name, value, seconds):
        if gathering is None or int(name) < gathering:
            return agree(meeting, name, value, seconds)
        if meeting.rank == bad:
            freezes()
        meeting.store.set(f"{name}/{meeting.rank}", packed(value))
        sound_ranks.wait()
        return agree(meeting, name, value, 0)

    def run_briefly(exchange, seconds):
        if gathering and exchange.rank == bad:
            freezes()
        return run(exchange, 0.5 if bad in exchange.ranks else seconds)

    def patched(rank):
        with mock.patch.object(Meeting, "agree", agree_at_once), mock.patch.object(Exchange, "run", run_briefly):
            return work(rank)

    return patched


def named_by(outcomes):
    """The code for each rank that has a finding. All ranks must give the same."""
    for outcome in outcomes.values():
        if isinstance(outcome, Exception):
            raise outcome
    [(_, findings)] = {(report.verdict, report.findings) for report in outcomes.values()}
    return sorted((finding.device and int(finding.device), finding.code) for finding in findings)
