"""Lets tests of memory formats write and read each op on one short line.

`expand` turns `%y = conv %x, %w : TYPE` and `%y = to_last %x : TYPE`, or
`to_contiguous`, into whole ops. `shorten` does the reverse to part-opt's output,
and leaves out constants. Any other kind of copy is not shortened.
"""

import re
import sys

FORMATS = {"contiguous": 0, "last": 2}
PRELUDE = """
  %none = torch.constant.none
  %false = torch.constant.bool false
  %contiguous = torch.constant.int 0
  %one = torch.constant.int 1
  %last = torch.constant.int 2
  %ones = torch.prim.ListConstruct %one, %one : (!torch.int, !torch.int) -> !ints
  %zeros = torch.prim.ListConstruct %contiguous, %contiguous
      : (!torch.int, !torch.int) -> !ints"""
ALIASES = """!ints = !torch.list<int>
!t = !torch.vtensor<[1,2,4,4],f32>
!w = !torch.vtensor<[2,2,1,1],f32>
"""


def expand(text):
    text = re.sub(r"(?m)^func\.func.*\{$", lambda match: match[0] + PRELUDE, text)
    text = re.sub(
        r"= conv (\S+), (\S+)( \{.*\})? : (\S+)",
        r"= torch.aten.convolution \1, \2, %none, %ones, %zeros, %ones, %false, "
        r"%zeros, %one\3 : \4, !w, !torch.none, !ints, !ints, !ints, !torch.bool, "
        r"!ints, !torch.int -> \4",
        text,
    )
    return ALIASES + re.sub(
        r"= to_(last|contiguous) (\S+)( \{.*\})? : (\S+)",
        r"= torch.aten._to_copy \2, %none, %none, %none, %none, %false, %\1\3 : \4, "
        + "!torch.none, " * 4
        + r"!torch.bool, !torch.int -> \4",
        text,
    )


def shorten(text):
    for name, number in FORMATS.items():
        text = re.sub(
            rf"torch.aten._to_copy (\S+),(?: %none\w*,){{4}} %false\w*, "
            rf"%int{number}(?:_\d+)?( \{{.*\}})? : (\S+), .* -> \3\n",
            rf"to_{name} \1\2\n",
            text,
        )
    text = re.sub(r"torch.aten.convolution (\S+, \S+),[^{\n]*", r"conv \1 ", text)
    return re.sub(r"(?m)^.*(torch\.constant\.|-> !torch.list<int>$).*\n", "", text)


if __name__ == "__main__":
    action = {"expand": expand, "shorten": shorten}[sys.argv[1]]
    sys.stdout.write(action(sys.stdin.read()))
