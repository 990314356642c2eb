"""The parts of the exporter that need neither PyTorch nor a GPU."""

import unittest

from kernelscope_export.history import Place, Touch, preceded_by
from kernelscope_export.period import repeating_tail
from kernelscope_export.pointer_use import PointerUse, trace_pointers

HEADER = "tt.func public @k(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i32, %y: !tt.ptr<f32>) {\n"


class Exporter(unittest.TestCase):
    def test_the_period_is_the_step_and_not_a_layer(self) -> None:
        for launches, period in (("", 0), ("abc", 3), ("aaaa", 1), ("xy" + "eababab" * 3, 7), ("uvwxyzaa", 8)):
            self.assertEqual(repeating_tail(launches), period, launches)

    def test_earlier_accesses_are_placed_in_the_kernels_buffers_or_packed(self) -> None:
        history = [[Touch(9000, 9100, True)], [Touch(9050, 9100, False), Touch(480, 600, True)]]
        self.assertEqual(
            preceded_by(history, [Place(500, 700, "x", 16)], 1000),
            [
                [{"offset": 20, "bytes": 100, "written": True}],
                [
                    {"offset": 70, "bytes": 50, "written": False},
                    {"offset": 0, "bytes": 20, "written": True},
                    {"buffer": "x", "offset": 16, "bytes": 100, "written": True},
                ],
            ],
        )

    def test_only_what_the_cache_can_still_hold_is_kept(self) -> None:
        views = [Touch(1000, 1200, False), Touch(1100, 1300, False)]
        history = [[Touch(0, 10, True)], [*views, Touch(2000, 2100, True)]]
        (launch,) = preceded_by(history, [Place(0, 3000, "x", 0)], 100)
        self.assertEqual([(one["offset"], one["bytes"]) for one in launch], [(1150, 150), (2050, 50)])

    def test_pointers_are_followed_through_loops(self) -> None:
        body = """
            %0 = tt.splat %x : !tt.ptr<f32> -> tensor<8x!tt.ptr<f32>>
            %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero, %p = %0) -> (f32, f32) : i32 {
              %v = tt.load %p : tensor<8x!tt.ptr<f32>>
            }
            %q = tt.addptr %y, %v : !tt.ptr<f32>, i32
            tt.store %q, %r#0 : !tt.ptr<f32>"""
        self.assertEqual(trace_pointers(HEADER + body), PointerUse({0}, {2}))

    def test_an_atomic_reads_and_writes(self) -> None:
        body = "%old = tt.atomic_rmw fadd, acq_rel, gpu, %y, %v, %mask : (!tt.ptr<f32>, f32, i1) -> f32"
        self.assertEqual(trace_pointers(HEADER + body), PointerUse({2}, {2}))

    def test_what_cannot_be_followed_is_admitted(self) -> None:
        for body in ("%p = tt.load %x\n%q = tt.int_to_ptr %p\ntt.store %q, %n", "tt.call @helper(%y) : () -> ()"):
            self.assertFalse(trace_pointers(HEADER + body).complete, body)
        self.assertFalse(trace_pointers("").complete)
