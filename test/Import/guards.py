# RUN: %python %s
"""What export assumed of the sizes becomes assertions. Python reads the same text."""

import math
import unittest

from archives import ImportTest, Program

X, BOX = "L['x'].size()[0]", "L['boxes']['All'][1].size()[1]"
GUARDS = [
    f"({X} % 2) == 0",
    f"{X} + 2*{BOX} - 3 - 1 >= 12",
    f"(((-1) + {X}) // 2) != 1 and not {BOX} < {X} or {X} == 7",
    f"max(1, {X} - 4, {BOX} // 2) == min({X}, 3)",
    f"-{X} ** 2 < -20",
    f"math.trunc(1.5*float({X})) > {BOX}",
    f"math.floor({X} / 4) == math.ceil({BOX} / 8)",
]


def guarded(*guards):
    program = Program()
    x = program.input("x", ["s0", 3])
    program.input("boxes_all_1", [2, "s1"])
    program.json["guards_code"] = guards
    return program.returns(x)


class Guards(ImportTest):
    def test_each_holds_where_python_says(self):
        for guard in GUARDS:
            seen = set()
            for rows, columns in (3, 4), (4, 6), (6, 9), (7, 2), (9, 3):
                text = guard.replace(X, str(rows)).replace(BOX, str(columns))
                holds = eval(text, {"math": math})
                status, _ = self.run_tool(
                    guarded(guard), f"--set-sizes=s0={rows},s1={columns}"
                )
                self.assertEqual(status == 0, holds, (text, self.errors))
                seen.add(holds)
            self.assertEqual(seen, {False, True}, guard)

    def test_a_computed_size_may_be_one(self):
        def takes(rows, *guards):
            return not self.run_tool(guarded(*guards), f"--set-sizes=s0={rows},s1=2")[0]

        half, rest = f"({X} // 2)", f"({X} % 7)"
        self.assertTrue(takes(2, f"{half} != 1", f"(4*{half}) != 4"))
        self.assertFalse(takes(4, f"{half} != 1", f"(4*{half}) != 8"))
        self.assertTrue(takes(8, f"{rest} != 1", f"{rest} >= 2"))
        self.assertFalse(takes(8, f"{rest} != 1"))

    def test_no_backend_and_no_report_sees_one(self):
        flags = "--executor-partition", "--xnnpack-partition=require-full"
        text = self.text(guarded(*GUARDS), *flags, "--partition-report=file=-")
        self.assertIn("0 partitions; 0 of 0 ops", text)

    def test_other_text_leaves_no_op(self):
        others = [
            "L['x'].stride()[0] == 3",
            f"{X} == L['absent'].size()[0]",
            "L['x'].size()[2] == 1",
            f"{X} + 1",
            f"{X} == 4 if True else False",
            f"unknown({X}) == 1",
            f"max({X}) == 1",
            "(" * 5000 + f"{X} == 1" + ")" * 5000,
            f"({X} == 1",
            "L[",
            "",
        ]
        self.assertEqual(self.text(guarded(*others)), self.text(guarded()))


unittest.main()
