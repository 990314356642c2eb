"""A program under `optimize`'s orders, with the installed Triton and Inductor."""

import contextlib
import ctypes
import io
import itertools
import json
import socket
import sys
import threading
from types import SimpleNamespace
from unittest import mock

from kernelscope_export import collectives, throttling, winners
from kernelscope_export.pairing import Pairing
from kernelscope_export.session import Session
from kernelscope_export.trial import Trial
from without_a_device import USERS, WithoutADevice


def holding(launches, kernel="scale"):
    return {"do": "run", "until": {kernel: launches}, "anchor": kernel, "launches": 1}


def pairing(steps):
    return {"do": "pair", "steps": steps}


class UnderOrders(WithoutADevice):
    def obeying(self, *orders):
        """Each is given once the last has been answered. Then the command hangs up."""
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind(str(self.directory / "session"))
        listener.listen()
        self.heard = []

        def command():
            with listener.accept()[0] as connection, connection.makefile("rw", buffering=1) as lines:
                for serial, order in enumerate(orders):
                    print(json.dumps(order | {"serial": serial}), file=lines, flush=True)
                    for message in map(json.loads, lines):
                        self.heard.append(message)
                        if "serial" in message:
                            break

        threading.Thread(target=command, daemon=True).start()
        self.session = Session(self.directory / "session", Trial(None))
        for cleanup in (self.session.leave, winners._tuned.clear, winners._untuned.clear):
            self.addCleanup(cleanup)
        for name, patch in self.session.patches().items():
            patch(sys.modules[name])

    def answers(self):
        return [one for one in self.heard if "serial" in one]

    def winners_and_step(self):
        """One winner for each way to launch, and a step that returns the warps of its three launches."""
        import triton

        configs = [triton.Config({"BLOCK": size}) for size in (64, 256)]
        tuner = triton.autotune(configs, ["n"])(self.load(USERS.replace("scale", "autotuned")).autotuned)
        direct, compiled = self.load(USERS).scale, self.pointwise()
        made = [self.users_recipe(self.load(USERS).scale, BLOCK=128), self.users_recipe(self.autotuned(64, 256))]
        made.append(self.inductor_recipe(self.pointwise()))
        listed = [
            json.loads(json.dumps({"match": one["match"], "config": one["own"] | {"num_warps": 1}})) for one in made
        ]
        return listed, lambda: [
            one[1] for one in (self.call(direct, BLOCK=128), self.call(tuner), self.run_compiled(compiled))
        ]

    def test_winners_are_in_use_from_the_order_until_the_command_hangs_up(self):
        listed, step = self.winners_and_step()
        self.obeying(
            holding(2), {"do": "use", "winners": listed}, holding(4), {"do": "use", "winners": listed[2:]}, holding(5)
        )
        own = step()
        self.assertNotIn(1, own)
        self.assertEqual([step() for _ in range(5)], [own, [1, 1, 1], [1, 1, 1], [*own[:2], 1], own])
        self.assertEqual([one["launches"] for one in self.answers()[::2]], [2, 4, 5])
        self.assertEqual(
            [one["kernel"] for one in self.heard if "kernel" in one], ["scale", "autotuned", "triton_poi_fused_0"]
        )

    def time_by_warps(self):
        """Each warp of a launch takes a millisecond."""
        del self.launches[:]

        def event(**_):
            made = SimpleNamespace(synchronize=list, elapsed_time=lambda end: end.time - made.time)
            made.record = lambda: setattr(made, "time", sum(one.kernel.metadata.num_warps for one in self.launches))
            return made

        self.enterContext(mock.patch("torch.cuda.Event", event))

    def test_a_program_that_began_with_winners_has_its_steps_timed(self):
        from torch._inductor.runtime import triton_heuristics

        self.time_by_warps()
        first, last = (holding(launches, "triton_poi_fused_0") for launches in (1, 1 + 6 + 20))
        self.obeying(first, pairing(1), last, {"do": "times"})
        for name in ("run", "_make_launchers", "__getstate__"):
            kind = triton_heuristics.CachingAutotuner
            self.enterContext(mock.patch.object(kind, name, getattr(kind, name)))
        winners.patch_inductor(triton_heuristics)
        compiled = self.pointwise()
        warps = [self.run_compiled(compiled)[1] for _ in range(30)]
        self.assertEqual(self.answers()[-1].get("own"), [1e6 * warps[0]] * 10)

    def test_each_pair_has_one_whole_step_of_each_side(self):
        listed, step = self.winners_and_step()
        self.time_by_warps()
        self.obeying(holding(1), {"do": "use", "winners": listed}, pairing(1), holding(1 + 6 + 20), {"do": "times"})
        steps = [sum(step()) for _ in range(30)]
        self.assertEqual(
            self.answers()[-1], {"serial": 4, "own": [1e6 * steps[0]] * 10, "tuned": [3e6] * 10, "throttled": False}
        )
        self.assertEqual({steps[at] for at in range(7, 27, 2)}, {3, steps[0]})

    def test_longer_turns_can_follow_where_the_clock_was_held_back(self):
        listed, step = self.winners_and_step()
        self.time_by_warps()

        def read_reasons(_device, reasons):
            reasons._obj.value = 4  # nvmlClocksThrottleReasonSwPowerCap

        nvml = mock.Mock(nvmlInit_v2=int, nvmlDeviceGetHandleByUUID=lambda *_: 0)
        nvml.nvmlDeviceGetCurrentClocksThrottleReasons = read_reasons
        self.enterContext(mock.patch.object(throttling, "ctypes", mock.Mock(wraps=ctypes, CDLL=lambda _: nvml)))
        self.enterContext(mock.patch.object(throttling, "_SECONDS_BETWEEN_LOOKS", 0))
        self.enterContext(mock.patch("torch.cuda.get_device_properties"))
        single = pairing(1), holding(1 + 6 + 4), {"do": "times"}
        longer = pairing(5), holding(11 + 6 + 20), {"do": "times"}
        self.obeying(holding(1), {"do": "use", "winners": listed}, *single, *longer)
        steps = [sum(step()) for _ in range(40)]
        self.assertTrue(self.answers()[4]["throttled"])
        self.assertEqual((self.answers()[7]["own"], self.answers()[7]["tuned"]), ([1e6 * steps[0]] * 2, [3e6] * 2))
        self.assertEqual([len(set(steps[at : at + 5])) for at in range(17, 37, 5)], [1] * 4)

    def test_the_slow_part_of_a_turn_counts_in_full(self):
        def event(enable_timing):
            ms = next(clock)
            return SimpleNamespace(ms=ms, record=list, synchronize=list, elapsed_time=lambda end: end.ms - ms)

        clock = itertools.accumulate([0] * 7 + [10, 10, 10, 15, 15] * 2)
        self.enterContext(mock.patch("torch.cuda.Event", event))
        turns = Pairing(mock.Mock(), 5)
        for _ in range(17):
            turns.begin_step()
        self.assertEqual(turns.times(), {"own": [12e6], "tuned": [12e6], "throttled": False})

    def test_an_export_sees_launches_that_began_before_it(self):
        import torch

        _, step = self.winners_and_step()
        (self.directory / "searched.json").write_text('["scale", "autotuned", "triton_poi_fused_0"]')
        settings = {
            "directory": str(self.directory),
            "name": "",
            "most_bytes": 1,
            "memory_snapshot": False,
            "references": {},
        }
        driver = sys.modules["triton.backends.nvidia.driver"]
        self.enterContext(mock.patch.object(driver, "CudaLauncher", type(self.note)))
        self.enterContext(mock.patch("kernelscope_export.launchers.build_ahead"))
        self.enterContext(mock.patch("kernelscope_export.launch.Launch.require_supported"))
        self.enterContext(mock.patch("kernelscope_export.device_memory.is_capturing", return_value=False))
        self.enterContext(mock.patch("kernelscope_export.hooks.Capture"))
        added = self.enterContext(mock.patch("kernelscope_export.writer.Writer.add", return_value=None))
        run = torch._inductor.runtime.triton_heuristics.CachingAutotuner.run
        self.obeying(
            holding(2), {"do": "export", "settings": json.dumps(settings)}, holding(4), {"do": "finish_export"}
        )
        self.assertEqual(len({tuple(step()) for _ in range(6)}), 1)
        self.assertEqual(
            (added.call_count, json.loads((self.directory / "workload.json").read_text())["exported"]["skipped"]),
            (3, []),
        )
        self.assertIs(torch._inductor.runtime.triton_heuristics.CachingAutotuner.run, run)

    def test_a_failure_costs_the_program_nothing(self):
        _, step = self.winners_and_step()
        self.obeying(holding(1), {"do": "use", "winners": [{"match": None}]})
        with contextlib.redirect_stderr(io.StringIO()) as said:
            self.assertEqual(len({tuple(step()) for _ in range(4)}), 1)
        self.assertIn("goes on alone", said.getvalue())
        self.assertEqual(winners.WINNERS, [])

    def test_the_timeout_is_that_of_the_most_impatient_group(self):
        from datetime import timedelta

        import torch.distributed

        self.assertIsNone(collectives.timeout_seconds())
        store = torch.distributed.FileStore(str(self.directory / "store"))
        with mock.patch.dict("os.environ", GLOO_SOCKET_IFNAME="lo"):
            torch.distributed.init_process_group(
                "gloo", store=store, rank=0, world_size=1, timeout=timedelta(seconds=90)
            )
            self.addCleanup(torch.distributed.destroy_process_group)
            self.assertEqual(collectives.timeout_seconds(), 90)
            torch.distributed.new_group(timeout=timedelta(seconds=40))
        self.assertEqual(collectives.timeout_seconds(), 40)
